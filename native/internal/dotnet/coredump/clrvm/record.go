package clrvm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/unwind"
)

const (
	// lastRecord ends a thread's list.
	lastRecord = ^Address(0)
	// maxRecords is more than a stack of 8 MiB has room for.
	maxRecords = 1 << 18
)

// A Record is what the runtime leaves on a stack where control passes out of managed code.
type Record struct {
	// Name is its class, such as InlinedCallFrame.
	Name    string
	Address Address
	// Resumes says that Cursor has the registers of the code that made the record.
	Resumes bool
	Cursor  unwind.Cursor
}

// A DamageError says that a thread's list of records has been overwritten.
type DamageError struct{ reason string }

func (e *DamageError) Error() string { return e.reason }

var errRecordsUnknown = errors.New("the runtime's transition records cannot be told apart")

// nameRecords learns the word that starts each kind of record. It keeps them only if
// some thread then ends with the record that should be there.
func (vm *VM) nameRecords(described *descriptor) {
	names := map[Address]string{}
	managerClass := vm.follow(vm.follow(vm.table[vm.jitManagerIndex], 0), 0)
	var classes []Address
	if i := slices.Index(vm.table, managerClass); i >= 0 {
		classes = vm.table[min(i+vm.firstRecordClass, len(vm.table)):]
	}
	for i, name := range vm.records {
		switch number := described.global(vm.memory, name+"Identifier"); {
		case number != 0:
			names[number] = name
		case vm.firstRecordClass == 0:
			names[Address(i+1)] = name
		case i < len(classes):
			names[classes[i]] = name
		}
	}
	vm.recordNames = names
	if !slices.ContainsFunc(vm.threads, (*Thread).hasBaseRecord) {
		vm.recordNames = nil
		vm.memory.Problem("%v, so a walk ends where C code cannot be unwound", errRecordsUnknown)
	}
}

func (t *Thread) hasBaseRecord() bool {
	records, err := t.Records()
	return err == nil && len(records) > 0 && records[len(records)-1].Name == threadBaseRecord
}

// Records returns the thread's records, innermost first, and why there are no more if the list is broken.
func (t *Thread) Records() ([]Record, error) {
	vm := t.vm
	if vm.recordNames == nil {
		return nil, errRecordsUnknown
	}
	vm.memory.ClearError()
	var records []Record
	previous := Address(0)
	for at := vm.pointer(t.address + vm.threadRecord); at != lastRecord; at = vm.pointer(at + vm.recordNext) {
		r := vm.readRecord(at)
		switch err := vm.memory.TakeError(); {
		case err != nil && (core.IsMissing(err) || t.OnStack(at) && r.Name == ""):
			return records, err
		case err != nil || r.Name == "":
			return records, &DamageError{fmt.Sprintf("the runtime's transition record at %v is overwritten", at)}
		case t.OnStack(at) && at <= previous, len(records) == maxRecords:
			return records, &DamageError{fmt.Sprintf("the runtime's transition records turn back at %v", at)}
		}
		if t.OnStack(at) {
			previous = at
		}
		records = append(records, r)
	}
	return records, nil
}

func (vm *VM) readRecord(at Address) Record {
	r := Record{Name: vm.recordNames[vm.pointer(at)], Address: at}
	switch class, _, _ := strings.Cut(r.Name, "_"); class {
	case "InlinedCallFrame":
		// The record stays on the list between calls, with no return address.
		r.Cursor = unwind.Resume(vm.pointer(at+vm.callReturn), vm.pointer(at+vm.callSP), vm.pointer(at+vm.callFP))
	case "SoftwareExceptionFrame":
		r.Cursor = vm.readContext(at+vm.thrownContext, false)
	case "FaultingExceptionFrame":
		r.Cursor = vm.readContext(at+vm.faultContext, true)
	case "ResumableFrame", "RedirectedThreadFrame":
		r.Cursor = vm.readContext(vm.pointer(at+vm.resumableContext), true)
	case "PrestubMethodFrame", "DynamicHelperFrame", "CallCountingHelperFrame", "StubDispatchFrame", "ExternalMethodFrame",
		"PInvokeCalliFrame", "MulticastFrame":
		block := vm.pointer(at + vm.framedBlock)
		r.Cursor = unwind.Resume(vm.pointer(block+vm.blockReturn), block+vm.blockSize, vm.pointer(block+vm.blockSaved+vm.savedFP))
	case "HijackFrame":
		arguments := vm.pointer(at + vm.hijackArguments)
		r.Cursor = unwind.Resume(vm.pointer(at+vm.hijackReturn), arguments+vm.argumentsSize, vm.pointer(arguments+vm.argumentsSaved+vm.savedFP))
	case "HelperMethodFrame":
		// These are the registers of the runtime's own function, which has yet to be unwound.
		r.Cursor = unwind.Resume(vm.pointer(at+vm.helperPC), vm.pointer(at+vm.helperSP), vm.pointer(at+vm.helperFP))
	}
	r.Resumes = r.Cursor.PC() != 0
	return r
}

// WindowsRegisters gives the registers in the order of Windows, whose contexts and unwind codes the runtime uses on Linux too.
var WindowsRegisters = [...]int{
	core.RAX, core.RCX, core.RDX, core.RBX, core.RSP, core.RBP, core.RSI, core.RDI,
	core.R8, core.R9, core.R10, core.R11, core.R12, core.R13, core.R14, core.R15, core.RIP,
}

func (vm *VM) readContext(at Address, exact bool) unwind.Cursor {
	const firstRegister = 0x78
	c := unwind.Cursor{Exact: exact}
	for i, register := range WindowsRegisters {
		c.Registers[register] = vm.pointer(at + firstRegister + Address(i)*wordSize)
	}
	return c
}
