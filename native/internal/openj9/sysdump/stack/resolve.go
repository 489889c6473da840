package stack

import (
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// A resolveKind is one reason for compiled code to have called into the VM.
type resolveKind struct {
	frame *native.Frame
	// pushed counts the slots that the JIT's glue put between its caller and the resolve frame.
	pushed j9vm.Address
	effect resolveEffect
}

type resolveEffect uint8

const (
	noEffect resolveEffect = iota
	// pendingCall has the arguments of a call that is still to be made.
	pendingCall
	// unbuiltFrame is a check in a method's prologue, before its frame has a size.
	unbuiltFrame
	// unenteredFrame is of a synchronized method that could not take its lock.
	unenteredFrame
	// atHandler has the address of a catch block, where others have a return address.
	atHandler
)

// glue counts the slots that the JIT's hand-written routines push, beyond
// argument registers. These are in the JIT's source, but not in the blob.
type glue struct{ data, static, virtual, recompile j9vm.Address }

func glueOf(vm *j9vm.VM) glue {
	switch vm.Arch {
	case "amd64":
		return glue{data: 35, static: 1, virtual: 2, recompile: 9}
	case "386":
		return glue{data: 32, static: 1, virtual: 4, recompile: 3}
	case "arm64":
		return glue{data: 29, recompile: 3}
	case "arm":
		return glue{data: 12, recompile: 2}
	case "ppc", "ppc64", "ppc64le":
		return glue{data: 33, recompile: 3}
	case "s390", "s390x":
		g := glue{data: 16, recompile: 7 + 64/vm.Slot}
		if vm.Blob.Optional("J9VM_JIT_32BIT_USES64BIT_REGISTERS") != 0 {
			g.data = 32
		}
		return g
	}
	return glue{}
}

func resolveKinds(vm *j9vm.VM) map[uint64]resolveKind {
	g, registers := glueOf(vm), j9vm.Address(vm.Blob.Optional("J9SW_ARGUMENT_REGISTER_COUNT"))
	kinds := map[uint64]resolveKind{}
	add := func(constant, what string, pushed j9vm.Address, effect resolveEffect) {
		if name := "J9_STACK_FLAGS_JIT_" + constant; vm.Blob.Defines(name) {
			kinds[vm.Blob.Optional(name)] = resolveKind{stub("JIT " + what + " frame"), pushed, effect}
		}
	}
	add("GENERIC_RESOLVE", "resolve", 0, noEffect)
	add("DATA_RESOLVE", "data resolve", g.data, noEffect)
	add("STATIC_METHOD_RESOLVE", "static method resolve", g.static, pendingCall)
	add("SPECIAL_METHOD_RESOLVE", "special method resolve", g.static, pendingCall)
	add("VIRTUAL_METHOD_RESOLVE", "virtual method resolve", registers+g.virtual, pendingCall)
	add("INTERFACE_METHOD_RESOLVE", "interface method resolve", registers+g.virtual, pendingCall)
	add("LOOKUP_RESOLVE", "interface lookup", registers+g.virtual, pendingCall)
	add("RECOMPILATION_RESOLVE", "recompilation", registers+g.recompile, pendingCall)
	add("INDUCE_OSR_RESOLVE", "on-stack replacement", 0, pendingCall)
	add("STACK_OVERFLOW_RESOLVE_FRAME", "stack check", 0, unbuiltFrame)
	add("FAILED_METHOD_MONITOR_ENTER_RESOLVE", "failed monitor enter", 0, unenteredFrame)
	add("EXCEPTION_CATCH_RESOLVE", "exception catch", 0, atHandler)
	add("RUNTIME_HELPER_RESOLVE", "runtime helper", 0, noEffect)
	add("MONITOR_ENTER_RESOLVE", "monitor enter", 0, noEffect)
	add("METHOD_MONITOR_ENTER_RESOLVE", "monitor enter", 0, noEffect)
	add("ALLOCATION_RESOLVE", "allocation", 0, noEffect)
	add("BEFORE_ANEWARRAY_RESOLVE", "allocation", 0, noEffect)
	add("BEFORE_MULTIANEWARRAY_RESOLVE", "allocation", 0, noEffect)
	return kinds
}

// stub returns a frame that the VM builds for itself, and leaves out of its own traces.
func stub(name string) *native.Frame {
	return &native.Frame{Function: name, Kind: native.KindRuntime, Type: native.FrameUnknownStub, Hidden: true}
}
