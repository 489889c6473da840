package vmcore

import (
	"fmt"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
	"github.com/triage/triage/native/internal/platform"
)

// errorStatic returns the address of a static of VMError, or 0. They are named only in the library's file.
func (r *reader) errorStatic(name string) Address {
	return r.vm.Library.Symbol(fmt.Sprintf("_ZN7VMError%d%sE", len(name), name))
}

// recordedFault is for a report whose signal frame was not reached, as when a lean core's C library
// is not at hand. If the VM has noted no signal either, the fault is just where the thread stopped.
func (r *reader) recordedFault(t core.Thread) unwind.Fault {
	const infoSize = 24
	vm := r.vm
	signal := vm.ParseSignal(vm.Bytes(vm.Pointer(r.errorStatic("_siginfo")), infoSize))
	context := vm.Pointer(r.errorStatic("_context"))
	if vm.TakeError() == nil {
		if cursor, found := r.walker.Unwinder.Context(context); found {
			return unwind.Fault{Signal: signal, Cursor: cursor}
		}
	}
	return unwind.Fault{Cursor: unwind.At(t)}
}

// An errorRecord is where the VM has noted an error of its own. Detail is the text itself, and message and file point at theirs.
type errorRecord struct{ id, message, detail, file, line Address }

// findErrorRecord gives a guess when the library's file is not at hand, which holds only if its id is an error's.
func (r *reader) findErrorRecord() errorRecord {
	vm, static := r.vm, r.errorStatic
	if id := static("_id"); id != 0 {
		return errorRecord{id, static("_message"), static("_detail_msg"), static("_filename"), static("_lineno")}
	}
	if first := static("first_error"); first != 0 {
		// The oldest VMs keep it in an object on the thread's stack.
		at := vm.Pointer(first)
		return errorRecord{at, at + word, vm.Pointer(at + 2*word), at + 7*word, at + 8*word}
	}
	// The tables give the thread's place. GCC lays out the other statics around it, in reverse order, with some padding.
	const detailSize, detailAlignment = 1024, 32
	thread := vm.Optional("VMError::_thread").Offset
	detail := (thread + detailAlignment) &^ (detailAlignment - 1)
	record := errorRecord{id: detail + detailSize + word, message: detail + detailSize, detail: detail}
	for _, file := range [...]Address{thread - 4*word, thread - 5*word} {
		if strings.HasSuffix(vm.Text(vm.Pointer(file), maxText), "pp") {
			record.file, record.line = file, file-word
		}
	}
	return record
}

// readInternalError reports whether the VM stopped at a check of its own, and not at a signal.
func (r *reader) readInternalError() bool {
	// These are the ids of errors that are no signal.
	const internal, lastOutOfNativeMemory, last = 0xE0000000, 0xE0000003, 0xE00000FF
	vm, d, record := r.vm, r.dump, r.findErrorRecord()
	id := vm.Uint(record.id, 4)
	vm.ClearError()
	if id < internal || id > last {
		return false
	}
	message, detail := vm.Text(vm.Pointer(record.message), maxText), vm.Text(record.detail, maxText)
	place := fmt.Sprintf("%s:%d", platform.BaseName(vm.Text(vm.Pointer(record.file), maxText)), vm.Uint(record.line, 4))
	vm.Report("the VM's error")
	d.Message = strings.TrimSpace(strings.Trim(message+": "+detail, ": "))
	switch {
	case id != internal && id <= lastOutOfNativeMemory:
		d.Event, d.Symptom = native.EventOOM, native.SymptomNativeMemory
	case strings.Contains(d.Message, "OutOfMemory encountered"), strings.Contains(d.Message, "java.lang.OutOfMemoryError"):
		d.Event = native.EventOOM
	default:
		firstLine, _, _ := strings.Cut(d.Message, "\n")
		d.Event, d.Module, d.Assertion = native.EventAssertion, library, strings.TrimSuffix(place+": "+firstLine, ": ")
	}
	return true
}
