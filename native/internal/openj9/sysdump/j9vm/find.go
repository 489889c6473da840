package j9vm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/triage/triage/native/internal/core"
)

// J9RAS opens with this mark, a version, a length and the pointer to the blob.
// That much has to be known beforehand; the blob describes all the rest.
const (
	markText          = "J9VMRAS\x00"
	markPattern       = 0xAA55AA55
	blobPointerOffset = 24
)

// errNoBlob is the error for a VM that never loaded the description of its structures.
var errNoBlob = errors.New("this OpenJ9 dump holds no structure blob, as the VM ran without its j9ddr.dat")

func mark(c *core.Core) []byte {
	b := append([]byte(markText), make([]byte, 8)...)
	c.Order.PutUint32(b[len(markText):], markPattern)
	c.Order.PutUint32(b[len(markText)+4:], markPattern)
	return b
}

// Probe looks for the J9RAS structure where the VM usually puts it: in the
// first page of a low segment. It returns 0 if it is not there.
func Probe(ctx context.Context, c *core.Core) Address {
	want, buffer := mark(c), make([]byte, core.PageSize)
	for _, s := range c.Segments {
		if ctx.Err() != nil {
			break
		}
		if i := bytes.Index(buffer[:c.ReadSegment(s, 0, buffer)], want); i >= 0 {
			return s.Start + Address(i)
		}
	}
	return 0
}

// Search looks for the J9RAS structure in all of memory. Small segments come
// first, so that the Java heap is read only when there is nothing to find.
func Search(ctx context.Context, c *core.Core) Address {
	want, buffer := mark(c), make([]byte, 256<<10)
	bySize := func(a, b core.Segment) int { return cmp.Compare(a.Stored, b.Stored) }
	// Damaged headers can name the same bytes of the file any number of times.
	allowance := 2 * c.Size
	for _, s := range slices.SortedStableFunc(slices.Values(c.Segments), bySize) {
		for skip := uint64(0); ctx.Err() == nil; skip += uint64(len(buffer) - len(want)) {
			n := c.ReadSegment(s, skip, buffer)
			if i := bytes.Index(buffer[:n], want); i >= 0 {
				return s.Start + Address(skip) + Address(i)
			}
			if uint64(n) > allowance {
				return 0
			}
			if allowance -= uint64(n); n < len(buffer) {
				break
			}
		}
	}
	return 0
}
