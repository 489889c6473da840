package builtins

import (
	"fmt"
	"reflect"

	"github.com/triage/triage/native"
)

func enums() []*Type {
	return []*Type{
		enum("StackWalkResult", "OpenJ9's verdict on a stack walk, given to walks of every runtime.",
			native.ResultValues, native.ResultValueOf, native.ResultFromCode, native.ResultStackCorrupt,
			map[native.StackWalkResult]string{
				native.ResultFrameNotFound:  "A frame's method could not be found.",
				native.ResultNone:           "The walk met no error.",
				native.ResultNoMemory:       "The walker ran out of memory.",
				native.ResultStackCorrupt:   "The stack could not be followed to its end.",
				native.ResultBadStateBuffer: "The walker's own state was not valid.",
			}),
		enum("CLRDataDetailedFrameType", "The CLR's classification of a frame, which triage works out for frames of every runtime.",
			native.FrameTypeValues, native.FrameTypeValueOf, native.FrameTypeFromCode, native.FrameFinally,
			map[native.CLRDataDetailedFrameType]string{
				native.FrameUnrecognized:          "An ordinary frame, or one that the input says too little about.",
				native.FrameUnknownStub:           "A stub or helper of the runtime.",
				native.FrameClassInit:             "A static initialiser.",
				native.FrameExceptionFilter:       "An exception filter.",
				native.FrameSecurity:              "A security check.",
				native.FrameContextPolicy:         "A remoting context's policy code.",
				native.FrameInterception:          "Code that the runtime put in the way of a call.",
				native.FrameProcessStart:          "The start of the process.",
				native.FrameThreadStart:           "The start of a thread.",
				native.FrameTransitionToManaged:   "A call from native code into managed code.",
				native.FrameTransitionToUnmanaged: "A call out of managed code, such as a Java native method.",
				native.FrameCOMInteropStub:        "A COM interop stub.",
				native.FrameDebuggerEval:          "Code run on behalf of a debugger.",
				native.FrameContextSwitch:         "A switch of context.",
				native.FrameFuncEval:              "A function that a debugger is evaluating.",
				native.FrameFinally:               "A method that is in a finally block.",
			}),
	}
}

type enumMember interface {
	comparable
	fmt.Stringer
	Ordinal() int
	Code() int
}

// enum declares an enum. shown is the member that its examples use.
func enum[E enumMember](name, doc string, values func() []E, valueOf func(string) (E, error), fromCode func(int) (E, error), shown E, docs map[E]string) *Type {
	t := &Type{Name: name, Doc: doc, Go: reflect.TypeFor[E]()}
	for _, member := range values() {
		t.Members = append(t.Members, Member{Name: member.String(), Doc: docs[member], Value: member})
	}
	t.Fields = fields(shown.String()+".", shown.String()+".",
		field("name", E.String, fmt.Sprintf("== %q", shown), "The member's name."),
		field("ordinal", E.Ordinal, fmt.Sprint("== ", shown.Ordinal()), "The member's position, from 0. Members order by it."),
		field("code", E.Code, fmt.Sprint("== ", shown.Code()), "The member's value in the runtime's C code."),
	)
	for _, member := range t.Members {
		t.Fields[0].Values = append(t.Fields[0].Values, member.Name)
	}
	static := func(funcName, args string, goFunc any, doc, example string) *Func {
		return function(funcName, args, goFunc, doc, example, example)
	}
	t.Funcs = []*Func{
		static("values", "", values, "Every member, in declaration order.",
			fmt.Sprintf("%s.values()[%d] == %s", name, shown.Ordinal(), shown)),
		static("value_of", "name", valueOf, "The member with exactly that name. Any other text is an error.",
			fmt.Sprintf("%s.value_of(%q) == %[2]s", name, shown)),
		static("from_code", "code", fromCode, "The member with that code. Any other number is an error.",
			fmt.Sprintf("%s.from_code(%d) == %s", name, shown.Code(), shown)),
	}
	return t
}
