package stack

import (
	"github.com/triage/triage/native/internal/openj9/sysdump/blob"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
)

// A frame's last slot is called its bp. The parts of frames are kept here as
// distances from bp, which wrap around to be negative.
type layout struct {
	// A special frame has one of these in place of a pc.
	endOfStack, generic, method, nativeMethod, jniMethod, jitResolve, jitCallOut, methodType j9vm.Address
	maxSpecial                                                                               j9vm.Address
	invisibleTag, tags                                                                       j9vm.Address

	plain                                      frameShape
	special, ofMethod, ofType, resolve, callIn frameShape
	j2i                                        frameShape

	savedLiterals, savedPC, frameMethod        j9vm.Address
	resolveReturn, resolveParameters           j9vm.Address
	j2iState, j2iPrevious, j2iReturn           j9vm.Address
	returnSP, returnA0, returnMethod, returnPC blob.Field

	stackEnd                                  blob.Field
	stackHeader                               j9vm.Address
	olderEntry, entryState                    blob.Field
	nextRecord, recordPC, recordPCAddress     blob.Field
	fromCompiled, isResolve, isCallOut, isJ2I uint64
	resolveKindMask                           uint64
	resolveKinds                              map[uint64]resolveKind
	calleePopsArguments, helpersUseStack      bool
}

// A frameShape is the fixed part of one kind of frame.
type frameShape struct {
	// toBP is the distance from its start to bp, and flags from bp to its flags.
	toBP, flags j9vm.Address
}

func newLayout(vm *j9vm.VM, l *blob.Layout) layout {
	address := func(name string) j9vm.Address { return j9vm.Address(l.Constant(name)) }
	part := func(frame, field string) j9vm.Address {
		return l.Struct(frame).Field(field).Offset - (l.Struct(frame).Size() - vm.Slot)
	}
	shape := func(frame string) frameShape {
		return frameShape{toBP: l.Struct(frame).Size() - vm.Slot, flags: part(frame, "specialFrameFlags")}
	}
	state, entry, record := l.Struct("J9I2JState"), l.Struct("J9VMEntryLocalStorage"), l.Struct("J9JITDecompilationInfo")
	return layout{
		endOfStack:   address("J9SF_FRAME_TYPE_END_OF_STACK"),
		generic:      address("J9SF_FRAME_TYPE_GENERIC_SPECIAL"),
		method:       address("J9SF_FRAME_TYPE_METHOD"),
		nativeMethod: address("J9SF_FRAME_TYPE_NATIVE_METHOD"),
		jniMethod:    address("J9SF_FRAME_TYPE_JNI_NATIVE_METHOD"),
		jitResolve:   address("J9SF_FRAME_TYPE_JIT_RESOLVE"),
		jitCallOut:   address("J9SF_FRAME_TYPE_JIT_JNI_CALLOUT"),
		methodType:   address("J9SF_FRAME_TYPE_METHODTYPE"),
		maxSpecial:   address("J9SF_MAX_SPECIAL_FRAME_TYPE"),
		invisibleTag: address("J9SF_A0_INVISIBLE_TAG"),
		tags:         address("J9SF_A0_INVISIBLE_TAG") | address("J9SF_A0_REPORT_FRAME_POP_TAG"),

		plain:    frameShape{toBP: l.Struct("J9SFStackFrame").Size() - vm.Slot},
		special:  shape("J9SFSpecialFrame"),
		ofMethod: shape("J9SFMethodFrame"),
		ofType:   shape("J9SFMethodTypeFrame"),
		resolve:  shape("J9SFJITResolveFrame"),
		callIn:   shape("J9SFJNICallInFrame"),
		j2i:      shape("J9SFJ2IFrame"),

		savedLiterals:     part("J9SFStackFrame", "savedCP"),
		savedPC:           part("J9SFStackFrame", "savedPC"),
		frameMethod:       part("J9SFMethodFrame", "method"),
		resolveReturn:     part("J9SFJITResolveFrame", "returnAddress"),
		resolveParameters: part("J9SFJITResolveFrame", "parmCount"),
		j2iState:          part("J9SFJ2IFrame", "i2jState"),
		j2iPrevious:       part("J9SFJ2IFrame", "previousJ2iFrame"),
		j2iReturn:         part("J9SFJ2IFrame", "returnAddress"),

		returnSP: state.Field("returnSP"), returnA0: state.Field("a0"), returnMethod: state.Field("literals"), returnPC: state.Field("pc"),
		stackEnd: l.Struct("J9JavaStack").Field("end"), stackHeader: l.Struct("J9JavaStack").Size(),
		olderEntry: entry.Field("oldEntryLocalStorage"), entryState: entry.Field("i2jState"),
		nextRecord: record.Optional("next"), recordPC: record.Optional("pc"), recordPCAddress: record.Optional("pcAddress"),

		fromCompiled:        l.Constant("J9_STACK_FLAGS_JIT_TRANSITION_TO_INTERPRETER_MASK"),
		isResolve:           l.Constant("J9_STACK_FLAGS_JIT_RESOLVE_FRAME"),
		isCallOut:           l.Constant("J9_STACK_FLAGS_JIT_JNI_CALL_OUT_FRAME"),
		isJ2I:               l.Constant("J9_STACK_FLAGS_JIT_CALL_IN_FRAME"),
		resolveKindMask:     l.Constant("J9_STACK_FLAGS_JIT_FRAME_SUB_TYPE_MASK"),
		resolveKinds:        resolveKinds(vm),
		calleePopsArguments: l.Optional("J9SW_NEEDS_JIT_2_INTERP_CALLEE_ARG_POP") != 0,
		helpersUseStack:     l.Optional("J9SW_JIT_HELPERS_PASS_PARAMETERS_ON_STACK") != 0,
	}
}

// A source is a structure that holds the top of a stack: a J9VMThread or a J9VMContinuation.
type source struct {
	sp, pc, literals, a0, j2i, stack, records blob.Field
}

func newSource(field func(string) blob.Field, s blob.Struct) source {
	return source{
		sp: field("sp"), pc: field("pc"), literals: field("literals"), a0: field("arg0EA"),
		j2i: field("j2iFrame"), stack: field("stackObject"), records: s.Optional("decompilationStack"),
	}
}
