package core_test

import (
	"bytes"
	"testing"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/coretest"
)

func open(t testing.TB, process *coretest.Core) *core.Core {
	t.Helper()
	file := process.Bytes()
	c, err := core.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestNotes(t *testing.T) {
	for _, process := range []coretest.Core{{}, {Narrow: true}, {BigEndian: true}} {
		process.PID, process.Auxv = 7, map[uint64]uint64{33: 0x5000}
		process.Threads = []coretest.Thread{
			{ID: 7, SP: 0x70, Registers: [17]uint64{core.RBX: 3, core.R13: 13}},
			{ID: 8, PC: 0x80, Signal: 11, SignalCode: 1, FaultAddress: 0x28},
			{ID: 9, Signal: 19},
		}
		process.Files = []coretest.File{{Start: 0x9000, End: 0xA000, Offset: 0x3000, Path: "/lib/a.so (deleted)"}}
		process.Segments = []*coretest.Segment{{Start: 0x9000, Bytes: []byte{1}, Executable: true}, {Start: 0xA000, Bytes: []byte{1}}}
		c := open(t, &process)

		if got := c.Signalled(); got.ID != 8 || got.PC != 0x80 || got.Signal != (core.Signal{Number: 11, Code: 1, Address: 0x28}) {
			t.Errorf("%s: the signalled thread is %+v", c.Arch, got)
		}
		if got, _ := c.ThreadByID(7); got.SP != 0x70 || c.Arch == "amd64" && got.Registers != (core.Registers{core.RBX: 3, core.RSP: 0x70, core.R13: 13}) {
			t.Errorf("%s: thread 7 is %+v", c.Arch, got)
		}
		if got, _ := c.MappingAt(0x9FFF); got.Offset != 0x3000 || got.Path != "/lib/a.so" || c.FileAt(0xA000) != "" {
			t.Errorf("%s: the mapping is %+v", c.Arch, got)
		}
		if c.PID != 7 || c.Auxv[33] != 0x5000 || !c.Segments[0].Executable || c.Segments[1].Executable {
			t.Errorf("%s: got the pid %d, %v and %+v", c.Arch, c.PID, c.Auxv, c.Segments)
		}
	}
}
