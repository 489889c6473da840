package sysdump

import (
	"bytes"
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/openj9/sysdump/heap"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/text"
)

// triggerSearchBytes is how much of the dumping thread's native stack is
// searched. The record lies some 15 KiB above the stack pointer.
const triggerSearchBytes = 128 << 10

// maxDetailBytes is the VM's own limit on an event's detail.
const maxDetailBytes = 512

// eventName returns the name that -Xdump has for an event's flag, or "" if flags is not one event.
func eventName(vm *j9vm.VM, flags uint64) string {
	for _, e := range [...]struct{ constant, name string }{
		{"GP_FAULT", "gpf"}, {"ABORT_SIGNAL", "abort"}, {"TRACE_ASSERT", "traceassert"},
		{"EXCEPTION_SYSTHROW", "systhrow"}, {"EXCEPTION_THROW", "throw"}, {"EXCEPTION_CATCH", "catch"}, {"EXCEPTION_DESCRIBE", "uncaught"},
		{"USER_SIGNAL", "user"}, {"USER2_SIGNAL", "user2"}, {"USER_REQUEST", "api"},
		{"VM_STARTUP", "vmstart"}, {"VM_SHUTDOWN", "vmstop"}, {"CLASS_LOAD", "load"}, {"CLASS_UNLOAD", "unload"},
		{"THREAD_START", "thrstart"}, {"THREAD_BLOCKED", "blocked"}, {"THREAD_END", "thrstop"},
		{"GLOBAL_GC", "fullgc"}, {"EXCESSIVE_GC", "excessivegc"}, {"SLOW_EXCLUSIVE_ENTER", "slow"},
		{"OBJECT_ALLOCATION", "allocation"}, {"CORRUPT_CACHE", "corruptcache"},
		{"VM_CRIU_CHECKPOINT", "criuCheckpoint"}, {"VM_CRIU_RESTORE", "criuRestore"},
	} {
		if flags != 0 && flags == vm.Blob.Optional("J9RAS_DUMP_ON_"+e.constant) {
			return e.name
		}
	}
	return ""
}

// readTrigger finds the dump agent's record of the event, the thread that it
// happened on, and the dump's own path. The VM keeps these only in local
// variables; but the core is of a fork of the dumping thread, so they lie above
// the core's one stack pointer.
func readTrigger(vm *j9vm.VM) (event openj9.Event, thread j9vm.Address, file string) {
	l := vm.Blob.Layout()
	record := l.Struct("J9RASdumpContext")
	owner, onThread, flags, data := record.Field("javaVM"), record.Field("onThread"), record.Field("eventFlags"), record.Field("eventData")
	threadOwner := l.Struct("J9VMThread").Field("javaVM")
	sp := vm.Signalled().SP &^ (vm.Slot - 1)
	segment, mapped := vm.SegmentAt(sp)
	if l.Err() != nil || !mapped {
		return event, 0, ""
	}
	end := sp + min(segment.Start+j9vm.Address(segment.Size)-sp, triggerSearchBytes)
	for at := sp; at < end; at += vm.Slot {
		if vm.Follow(at, owner) == vm.JavaVM {
			event.Name, thread = eventName(vm, vm.Get(at, flags)), vm.Follow(at, onThread)
			if event.Name != "" && (thread == 0 || vm.Follow(thread, threadOwner) == vm.JavaVM) && !vm.Failed() {
				file = findPath(vm, segment.Start, sp)
				readException(vm, &event, vm.Follow(at, data), thread)
				vm.Report("the dump's event")
				return event, thread, file
			}
		}
		// Most of a stack is not what it looks like.
		vm.ClearError()
	}
	return openj9.Event{}, 0, ""
}

func readException(vm *j9vm.VM, event *openj9.Event, data, thread j9vm.Address) {
	if data == 0 || thread == 0 || !strings.HasSuffix(event.Name, "throw") && event.Name != "catch" && event.Name != "uncaught" {
		return
	}
	fields := vm.Blob.Layout().Struct("J9RASdumpEventData")
	size := min(vm.Get(data, fields.Optional("detailLength")), maxDetailBytes)
	event.Detail = text.ModifiedUTF8(vm.Bytes(vm.Follow(data, fields.Optional("detailData")), int(size)))
	reference := vm.Follow(data, fields.Optional("exceptionRef"))
	if reference == 0 || vm.Failed() {
		return
	}
	// The reading of threads reports a heap that cannot be read.
	if h, err := heap.New(vm, thread); err == nil {
		event.Message = h.String(h.Reference(vm.Pointer(reference), h.Field("JAVALANGTHROWABLE_DETAILMESSAGE")))
	}
}

// findPath returns the dump's own path, or "". The agent has just printed it, in
// quotes in every language, and both the message and a copy of the path are
// still there below the stack pointer.
func findPath(vm *j9vm.VM, floor, sp j9vm.Address) string {
	const reach = 8 << 10
	from := sp - min(sp-floor, reach)
	spent := vm.Bytes(from, int(sp-from))
	// The path only helps to join a process's files, so its lack is no problem.
	vm.ClearError()
	for quoted := range bytes.SplitSeq(spent, []byte("'")) {
		if len(quoted) > 1 && quoted[0] == '/' && bytes.IndexByte(quoted, 0) < 0 && bytes.Contains(spent, slices.Concat(quoted, []byte{0})) {
			return text.ModifiedUTF8(quoted)
		}
	}
	return ""
}
