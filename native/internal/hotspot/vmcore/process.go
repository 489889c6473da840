package vmcore

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
)

const (
	maxText  = 32 << 10
	maxFlags = 4 << 10
)

// jreVersion passes over the vendor's own name for the release, which some put first.
var jreVersion = regexp.MustCompile(` JRE (?:\([^\d)][^)]*\) )?\(([^)]*)\)`)

// readProcess reads what the process was, in the terms that its hs_err file uses.
func readProcess(vm *vmstructs.VM, d *native.Dump) {
	// "OpenJDK 64-Bit Server VM (25.322-b06) for linux-amd64 JRE (1.8.0_322-b06), built on …"
	identity := vm.Text(vm.Follow(0, vm.Optional("Abstract_VM_Version::_s_internal_vm_info_string")), maxText)
	name, _, _ := strings.Cut(identity, " (")
	if found := jreVersion.FindStringSubmatch(identity); found != nil {
		d.Version = found[1]
	}
	assemble.Attr(d, "vm", name)
	for _, collector := range [...]string{"Serial", "Parallel", "ConcMarkSweep", "G1", "Z", "Shenandoah", "Epsilon"} {
		if vm.Enabled("Use" + collector + "GC") {
			assemble.Attr(d, "gc", strings.Replace(strings.ToLower(collector), "concmarksweep", "concurrent mark sweep", 1))
		}
	}
	d.Memory.HeapMax = max(int64(vm.Flag("MaxHeapSize", word)), 0)

	// Those of a flags file are kept without their prefix.
	for _, list := range [...]struct{ name, prefix string }{{"flags", "-XX:"}, {"args", ""}} {
		array := vm.Follow(0, vm.Optional("Arguments::_jvm_"+list.name+"_array"))
		for i := range min(vm.Int(0, vm.Optional("Arguments::_num_jvm_"+list.name)), maxFlags) {
			if flag := vm.Text(vm.Pointer(array+Address(i)*word), maxText); flag != "" {
				d.Flags = append(d.Flags, list.prefix+flag)
			}
		}
	}
	vm.Report("the process's description")
	supplyArchives(vm.Core, identity)
}

// supplyArchives fills what a lean core lacks of the archives of shared classes. The header of one names the VM that made it.
func supplyArchives(c *core.Core, identity string) {
	const headerSize, identitySize = 4 << 10, 200
	isOurs := func(f *core.File) bool {
		header := make([]byte, headerSize)
		n, _ := f.ReadAt(header, 0)
		return identity != "" && bytes.Contains(header[:n], []byte(identity[:min(len(identity), identitySize)]))
	}
	tried := map[string]bool{}
	for _, mapping := range c.Files {
		if s, _ := c.SegmentAt(mapping.Start); s.Stored > 0 || tried[mapping.Path] || !strings.HasSuffix(mapping.Path, ".jsa") {
			continue
		}
		tried[mapping.Path] = true
		if file := c.OpenFile(mapping.Path, isOurs); file != nil {
			c.SupplyMappings(mapping.Path, file)
		}
	}
}
