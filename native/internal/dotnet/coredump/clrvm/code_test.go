package clrvm

import (
	"bytes"
	"testing"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/coretest"
)

func TestFunctionsAreFoundPastMissingPages(t *testing.T) {
	const table, count, spacing, size = 0x10_0000, 3072, 32, 24
	var entries []byte
	for i := range uint32(count) {
		entries = le.AppendUint32(le.AppendUint32(le.AppendUint32(entries, i*spacing), i*spacing+size), 0)
	}
	built := &coretest.Core{}
	for page := range len(entries) / core.PageSize {
		built.Segments = append(built.Segments, &coretest.Segment{
			Start: uint64(table + page*core.PageSize), Bytes: entries[page*core.PageSize:][:core.PageSize], Omitted: page != 1 && page != 6,
		})
	}
	data := built.Bytes()
	c, err := core.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	vm := &VM{memory: core.NewMemory(c)}
	for _, want := range []struct {
		at      Address
		index   int
		missing bool
	}{
		{400*spacing + 5, 400, false},
		{2048 * spacing, 2048, false},
		{2100*spacing + size, -1, false},
		{5 * spacing, -1, true},
		{1500 * spacing, -1, true},
		{3000 * spacing, -1, true},
	} {
		index := vm.findFunction(&Code{}, table, count, want.at)
		if err := vm.memory.TakeError(); core.IsMissing(err) != want.missing || !want.missing && index != want.index {
			t.Errorf("%v: got %d, %v", want.at, index, err)
		}
	}
}
