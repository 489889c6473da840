// Package vmstate names the halves of OpenJ9's per-thread state word.
//
// Components and the collector's phases are constants. The compiler's phases
// are positions in lists that grow, so they are named only where the number's
// meaning in the dump's release is known.
package vmstate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
)

// Set fills VMState, VMComponent and VMPhase; set Version, or the build, first.
// With a compiler phase, attrs["vm_state_table"] is the release whose numbering
// was used, and attrs["vm_activity"] is the step within an optimization.
func Set(d *native.Dump, state uint32) {
	d.VMState = fmt.Sprintf("0x%08x", state)
	d.VMComponent, d.VMPhase = "", ""
	delete(d.Attrs, "vm_state_table")
	delete(d.Attrs, "vm_activity")
	low := int(state & 0xffff)
	switch state >> 16 {
	case 0x1:
		d.VMComponent = "interpreter"
	case 0x2:
		d.VMComponent, d.VMPhase = "gc", at(gcPhases[:], low)
		if low >= 0x101 && low <= 0x10b {
			d.VMPhase = "cleaning cards"
		}
	case 0x3:
		d.VMComponent = "grow-stack"
	case 0x4:
		d.VMComponent = "jni"
		if low == 1 {
			d.VMPhase = "called from compiled code"
		}
	case 0x5:
		d.VMComponent = "jit"
		setCompilerPhase(d, low>>8, low&0xff)
	case 0x6:
		d.VMComponent = "bytecode-verifier"
	case 0x7:
		d.VMComponent = "runtime-verifier"
	case 0x8:
		d.VMComponent, d.VMPhase = "shared-cache", at(sharedCachePhases[:], low)
	case 0x11:
		d.VMComponent = "stack-validation"
	case 0x20:
		d.VMComponent, d.VMPhase = "checkpoint", at(checkpointPhases[:], low)
	case 0x40:
		d.VMComponent, d.VMPhase = "restore", at(restorePhases[:], low)
	case 0xffff:
		switch low {
		case 0:
			d.VMComponent = "crash-handler"
		case 0xffff:
			d.VMComponent = "unattached-thread"
		}
	}
}

func setCompilerPhase(d *native.Dump, high, low int) {
	release, exact := releaseOf(d)
	activity := ""
	switch {
	case high == 0xff && low == 0xff:
		d.VMPhase = "starting a compilation"
		return
	case high == 0:
		d.VMPhase = "ILGeneration"
		return
	case release < oldestRelease:
		return
	case high == 0xff:
		if release == tableRelease || low < stableCodegenPhases {
			d.VMPhase = at(codegenPhases[:], low)
		}
	default:
		if exact || high <= settledOptimizations {
			d.VMPhase, activity = at(optimizationsOf(release), high-1), at(activities[:], low)
		}
	}
	if d.VMPhase == "" {
		return
	}
	if d.Attrs == nil {
		d.Attrs = map[string]string{}
	}
	if !exact {
		release = tableRelease // the number has not moved since
	}
	d.Attrs["vm_state_table"] = fmt.Sprintf("0.%d", min(release, tableRelease))
	if activity != "" {
		d.Attrs["vm_activity"] = activity
	}
}

func optimizationsOf(release int) []string {
	if release < oldestFullRelease || release > tableRelease {
		return optimizations[:stableOptimizations]
	}
	names := slices.Clone(optimizations[:])
	for _, added := range optimizationsAdded {
		if release < added.release {
			names = slices.DeleteFunc(names, func(name string) bool { return name == added.name })
		}
	}
	return names
}

// releaseOf returns 44 for version "0.44.0". The console and IBM Java name no
// release, but the year of the build, in "2_90_20240209_412" or "20240209_412",
// gives one that is no later. With neither, the tables' own release is assumed.
func releaseOf(d *native.Dump) (minor int, exact bool) {
	if rest, ok := strings.CutPrefix(d.Version, "0."); ok {
		digits, _, _ := strings.Cut(rest, ".")
		if n, err := strconv.Atoi(digits); err == nil {
			return n, true
		}
	}
	for part := range strings.SplitSeq(d.Attrs["vm_build"]+"_"+d.Attrs["vm_version"], "_") {
		switch date, err := strconv.Atoi(part); {
		case err != nil || len(part) != len("20060102") || date >= 2026_00_00:
		case date >= 2022_00_00:
			return oldestFullRelease, false
		case date >= 2020_00_00:
			return oldestRelease, false
		default:
			return 0, false
		}
	}
	return tableRelease, true
}

func at(names []string, i int) string {
	if i < 0 || i >= len(names) {
		return ""
	}
	return names[i]
}
