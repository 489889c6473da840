package native

import "slices"

// CLRDataDetailedFrameType is the CLR's classification of a frame. Triage works
// it out for frames of every runtime, since no dump carries it.
type CLRDataDetailedFrameType uint8

// The members of CLRDataDetailedFrameType, in declaration order.
const (
	FrameUnrecognized CLRDataDetailedFrameType = iota
	FrameUnknownStub
	FrameClassInit
	FrameExceptionFilter
	FrameSecurity
	FrameContextPolicy
	FrameInterception
	FrameProcessStart
	FrameThreadStart
	FrameTransitionToManaged
	FrameTransitionToUnmanaged
	FrameCOMInteropStub
	FrameDebuggerEval
	FrameContextSwitch
	FrameFuncEval
	FrameFinally
)

var frameTypes = enum[CLRDataDetailedFrameType]{
	typeName: "CLRDataDetailedFrameType",
	cPrefix:  "CLRDATA_DETFRAME_",
	members:  []CLRDataDetailedFrameType{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
	names: []string{
		"UNRECOGNIZED", "UNKNOWN_STUB", "CLASS_INIT", "EXCEPTION_FILTER", "SECURITY", "CONTEXT_POLICY",
		"INTERCEPTION", "PROCESS_START", "THREAD_START", "TRANSITION_TO_MANAGED", "TRANSITION_TO_UNMANAGED",
		"COM_INTEROP_STUB", "DEBUGGER_EVAL", "CONTEXT_SWITCH", "FUNC_EVAL", "FINALLY",
	},
}

// FrameTypeValues returns every frame type in declaration order.
func FrameTypeValues() []CLRDataDetailedFrameType { return slices.Clone(frameTypes.members) }

// FrameTypeValueOf returns the frame type with exactly that name.
func FrameTypeValueOf(name string) (CLRDataDetailedFrameType, error) { return frameTypes.valueOf(name) }

// FrameTypeFromCode returns the frame type with that native code.
func FrameTypeFromCode(code int) (CLRDataDetailedFrameType, error) { return frameTypes.fromCode(code) }

// String returns the member's name, such as "FINALLY".
func (t CLRDataDetailedFrameType) String() string { return frameTypes.name(t) }

// Ordinal returns the member's position, which equals its code.
func (t CLRDataDetailedFrameType) Ordinal() int { return frameTypes.ordinal(t) }

// Code returns the member's CLRDATA_DETFRAME_* value.
func (t CLRDataDetailedFrameType) Code() int { return int(t) }

// MarshalText returns the member's name.
func (t CLRDataDetailedFrameType) MarshalText() ([]byte, error) { return frameTypes.marshal(t) }

// UnmarshalText accepts a member's name or its C name, in any letter case.
func (t *CLRDataDetailedFrameType) UnmarshalText(text []byte) error {
	return frameTypes.unmarshal(t, text)
}
