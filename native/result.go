package native

import "slices"

// StackWalkResult is OpenJ9's verdict on a stack walk. Its values are the
// native J9_STACKWALK_RC_* codes, whose order is not the Java enum's: compare
// members by [StackWalkResult.Ordinal].
type StackWalkResult uint8

// The members of StackWalkResult, in declaration order.
const (
	ResultFrameNotFound  StackWalkResult = 3
	ResultNone           StackWalkResult = 0
	ResultNoMemory       StackWalkResult = 2
	ResultStackCorrupt   StackWalkResult = 5
	ResultBadStateBuffer StackWalkResult = 4
)

var results = enum[StackWalkResult]{
	typeName: "StackWalkResult",
	cPrefix:  "J9_STACKWALK_RC_",
	members:  []StackWalkResult{ResultFrameNotFound, ResultNone, ResultNoMemory, ResultStackCorrupt, ResultBadStateBuffer},
	names:    []string{"FRAME_NOT_FOUND", "NONE", "NO_MEMORY", "STACK_CORRUPT", "BAD_STATE_BUFFER"},
}

// ResultValues returns every result in declaration order.
func ResultValues() []StackWalkResult { return slices.Clone(results.members) }

// ResultValueOf returns the result with exactly that name.
func ResultValueOf(name string) (StackWalkResult, error) { return results.valueOf(name) }

// ResultFromCode returns the result with that native code.
func ResultFromCode(code int) (StackWalkResult, error) { return results.fromCode(code) }

// String returns the member's name, such as "STACK_CORRUPT".
func (r StackWalkResult) String() string { return results.name(r) }

// Ordinal returns the member's position in the Java enum.
func (r StackWalkResult) Ordinal() int { return results.ordinal(r) }

// Code returns the member's J9_STACKWALK_RC_* value.
func (r StackWalkResult) Code() int { return int(r) }

// MarshalText returns the member's name.
func (r StackWalkResult) MarshalText() ([]byte, error) { return results.marshal(r) }

// UnmarshalText accepts a member's name or its C name, in any letter case.
func (r *StackWalkResult) UnmarshalText(text []byte) error { return results.unmarshal(r, text) }
