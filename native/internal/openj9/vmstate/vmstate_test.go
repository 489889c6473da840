package vmstate

import (
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func TestSet(t *testing.T) {
	for _, c := range []struct {
		version string
		state   uint32
		want    string // state|component|phase|activity|table
	}{
		{"", 0, "0x00000000||||"},
		{"", 0x2000f, "0x0002000f|gc|scavenge||"},
		{"", 0x20005, "0x00020005|gc|||"},
		{"", 0x90000, "0x00090000||||"},
		{"", 0xffffffff, "0xffffffff|unattached-thread|||"},
		{"", 0x5ffff, "0x0005ffff|jit|starting a compilation||"},
		{"", 0x50080, "0x00050080|jit|ILGeneration||"},
		{"", 0x5ff06, "0x0005ff06|jit|RegisterAssigning||0.60"},
		{"", 0x522ff, "0x000522ff|jit|tacticalGlobalRegisterAllocator||0.60"},
		{"21.0.6", 0x514ad, "0x000514ad|jit|globalValuePropagation|building use-defs|0.60"},
		{"", 0x56bff, "0x00056bff|jit|||"},
		// One optimization under three numbers.
		{"0.60.0", 0x569ff, "0x000569ff|jit|hotFieldMarking||0.60"},
		{"0.44.0", 0x566ff, "0x000566ff|jit|hotFieldMarking||0.44"},
		{"0.27.1", 0x565ff, "0x000565ff|jit|hotFieldMarking||0.27"},
		// Outside the known releases only the low numbers are named.
		{"0.62.0", 0x569ff, "0x000569ff|jit|||"},
		{"0.62.0", 0x501ff, "0x000501ff|jit|inlining||0.60"},
		{"0.21.0", 0x53bff, "0x00053bff|jit|||"},
		{"0.11.0", 0x501ff, "0x000501ff|jit|||"},
	} {
		d := &native.Dump{Version: c.version}
		Set(d, c.state)
		if got := strings.Join([]string{d.VMState, d.VMComponent, d.VMPhase, d.Attrs["vm_activity"], d.Attrs["vm_state_table"]}, "|"); got != c.want {
			t.Errorf("release %q: got %s, want %s", c.version, got, c.want)
		}
	}
}
