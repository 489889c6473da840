package sysdump

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"path"
	"slices"

	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/text"
)

// maxTraceBytes bounds a thread's trace buffer, which has 8 KiB by default.
const maxTraceBytes = 16 << 20

// readAssertion returns a thread's failed assertion as the console prints it,
// or "". An assertion is a trace point, so it is in the thread's trace buffer.
func readAssertion(vm *j9vm.VM, thread j9vm.Address) string {
	l := vm.Blob.Layout()
	at := vm.Follow(thread, l.Struct("J9VMThread").Field("omrVMThread"))
	at = vm.Follow(at, l.Struct("OMR_VMThread").Field("_trace.uteThread"))
	at = vm.Follow(at, l.Struct("UtThreadData").Field("trcBuf")) + l.Struct("UtTraceBuffer").Field("record").Offset
	last := min(vm.Get(at, l.Struct("UtTraceRecord").Field("nextEntry")), maxTraceBytes)
	record := vm.Bytes(at, int(last)+1)
	if err := vm.Check(l); err != nil {
		vm.Problem("the text of the assertion cannot be read: %v", err)
		return ""
	}

	// Each entry ends in the low byte of its length. A long one is followed by an entry with the high byte.
	for high := 0; len(record) > 0; {
		size := high<<8 | int(record[len(record)-1])
		if size == 0 || size > len(record) {
			break
		}
		entry := record[len(record)-size:]
		record, high = record[:len(record)-size], 0
		if size == 4 && entry[0]|entry[1] == 0 {
			high = int(entry[2])
		} else if text := parseAssertion(entry[:size-1], vm.Order); text != "" {
			return text
		}
	}
	vm.Problem("the text of the assertion is not in the failing thread's trace buffer")
	return ""
}

// parseAssertion reads a trace entry: three bytes of number, four of time, the
// module's name after its length, and for an assertion a file, a line and a text.
func parseAssertion(entry []byte, order binary.ByteOrder) string {
	const moduleAt = 3 + 4 + 4
	if len(entry) < moduleAt || uint64(order.Uint32(entry[moduleAt-4:])) > uint64(len(entry)-moduleAt) {
		return ""
	}
	file, rest, _ := bytes.Cut(entry[moduleAt+order.Uint32(entry[moduleAt-4:]):], []byte{0})
	if len(rest) < 4 || !slices.Contains([]string{".c", ".cpp", ".h", ".hpp", ".inc"}, path.Ext(string(file))) {
		return ""
	}
	condition, after, ended := bytes.Cut(rest[4:], []byte{0})
	if !ended || len(after) > 0 {
		return ""
	}
	return fmt.Sprintf("%s:%d: %s", text.ModifiedUTF8(file), order.Uint32(rest), text.ModifiedUTF8(condition))
}
