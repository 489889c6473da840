package clrvm

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
)

var leadingVersion = regexp.MustCompile(`^\d+\.\d+\.\d+`)

// readVersion tries both places that have it, since neither is in every kind of dump.
func (vm *VM) readVersion() {
	for _, read := range []func() string{vm.stampedVersion, vm.coreLibVersion} {
		version := read()
		vm.memory.ClearError()
		major, _, _ := strings.Cut(version, ".")
		if release, err := strconv.Atoi(major); err == nil && release > 0 {
			vm.Version, vm.Release = version, release
			return
		}
	}
}

// stampedVersion reads the text that "what" would print, among the library's variables.
func (vm *VM) stampedVersion() string {
	// The variables are in the library's last mappings.
	const maxTries, maxSize = 2, 4 << 20
	tries := 0
	for _, mapping := range slices.Backward(vm.memory.Files) {
		if vm.Library == nil || vm.memory.LibraryAt(mapping.Start) != vm.Library || tries == maxTries {
			continue
		}
		tries++
		variables := vm.memory.Bytes(mapping.Start, int(min(mapping.End-mapping.Start, maxSize)))
		if _, stamp, found := bytes.Cut(variables, []byte("@(#)Version ")); found {
			version, _, _ := bytes.Cut(stamp, []byte{0})
			return clr.Release(string(version))
		}
	}
	return ""
}

// coreLibVersion reads an attribute of CoreLib, whose metadata createdump's smaller dumps hold.
func (vm *VM) coreLibVersion() string {
	// The file is mapped whole, and then again by sections.
	const maxTries, maxSize = 4, 256 << 20
	tries := 0
	for _, mapping := range vm.memory.Files {
		if mapping.Offset != 0 || platform.BaseName(mapping.Path) != "System.Private.CoreLib.dll" || tries == maxTries {
			continue
		}
		tries++
		if m := vm.readImage(placement{base: mapping.Start, size: maxSize, mapped: true}); m.err == nil {
			vm.images[mapping.Start] = m
			// Such as "10.0.12-servicing.26422.108+commit".
			return leadingVersion.FindString(m.AssemblyAttribute("AssemblyInformationalVersionAttribute"))
		}
	}
	return ""
}
