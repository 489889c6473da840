package native_test

import (
	"encoding"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

type member interface {
	comparable
	fmt.Stringer
	encoding.TextMarshaler
	Ordinal() int
	Code() int
}

// checkEnum holds an enum to its names and codes, given in declaration order.
func checkEnum[T member](t *testing.T, values []T, valueOf func(string) (T, error), fromCode func(int) (T, error), cPrefix, names string, codes []int) {
	t.Helper()
	if len(values) != len(codes) {
		t.Fatalf("%d members, want %d", len(values), len(codes))
	}
	for i, name := range strings.Fields(names) {
		v := values[i]
		if v.String() != name || v.Ordinal() != i || v.Code() != codes[i] {
			t.Errorf("member %d is %s, ordinal %d, code %d", i, v, v.Ordinal(), v.Code())
		}
		byName, _ := valueOf(name)
		byCode, _ := fromCode(codes[i])
		if text, err := v.MarshalText(); byName != v || byCode != v || string(text) != name || err != nil {
			t.Errorf("%s: by name %s, by code %s, as text %s (%v)", name, byName, byCode, text, err)
		}
		for _, spelling := range []string{name, strings.ToLower(cPrefix + name)} {
			var got T
			if err := json.Unmarshal([]byte(`"`+spelling+`"`), &got); got != v || err != nil {
				t.Errorf("%s is read as %s (%v)", spelling, got, err)
			}
		}
		for _, inexact := range []string{strings.ToLower(name), name + " ", cPrefix + name} {
			if _, err := valueOf(inexact); err == nil || !strings.Contains(err.Error(), values[0].String()) {
				t.Errorf("value of %q: %v; want an error that lists the members", inexact, err)
			}
		}
	}
	for _, code := range []int{-1, 16, 256} {
		if _, err := fromCode(code); err == nil {
			t.Errorf("the code %d has a member", code)
		}
	}
}

func TestStackWalkResult(t *testing.T) {
	checkEnum(t, native.ResultValues(), native.ResultValueOf, native.ResultFromCode, "J9_STACKWALK_RC_",
		"FRAME_NOT_FOUND NONE NO_MEMORY STACK_CORRUPT BAD_STATE_BUFFER", []int{3, 0, 2, 5, 4})
	// 1 is the walker's "keep iterating", and no result.
	if _, err := native.StackWalkResult(1).MarshalText(); err == nil || native.StackWalkResult(1).String() != "StackWalkResult(1)" {
		t.Errorf("the code 1 is %s (%v)", native.StackWalkResult(1), err)
	}
	native.ResultValues()[0] = native.ResultNone
	if native.ResultValues()[0] != native.ResultFrameNotFound {
		t.Error("a caller changed the members")
	}
}

func TestFrameType(t *testing.T) {
	checkEnum(t, native.FrameTypeValues(), native.FrameTypeValueOf, native.FrameTypeFromCode, "CLRDATA_DETFRAME_",
		`UNRECOGNIZED UNKNOWN_STUB CLASS_INIT EXCEPTION_FILTER SECURITY CONTEXT_POLICY INTERCEPTION PROCESS_START THREAD_START
		TRANSITION_TO_MANAGED TRANSITION_TO_UNMANAGED COM_INTEROP_STUB DEBUGGER_EVAL CONTEXT_SWITCH FUNC_EVAL FINALLY`,
		[]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
}

func TestFrameAsJSON(t *testing.T) {
	var f native.Frame
	if err := json.Unmarshal([]byte(`{"address":"FFFFFFFF00000010","kind":"Native"}`), &f); err != nil {
		t.Fatal(err)
	}
	if out, err := json.Marshal(f); string(out) != `{"address":"0xffffffff00000010","kind":"native"}` {
		t.Errorf("%s, %v", out, err)
	}
	for _, bad := range []string{`{"address":"0x1g"}`, `{"kind":"java"}`, `{"type":"FINAL"}`} {
		if json.Unmarshal([]byte(bad), &f) == nil {
			t.Errorf("%s was read", bad)
		}
	}
}

func TestFocusTopAndRootCause(t *testing.T) {
	d := native.Dump{Walks: make([]native.Walk, 3)}
	if d.Focus() != 0 || d.Walks[0].Top() != nil {
		t.Errorf("with nothing failing: focus %d, top %v", d.Focus(), d.Walks[0].Top())
	}
	w := &d.Walks[1]
	w.Failing, d.Walks[2].Failing = true, true
	w.Exception.Type, w.Frames = "Outer", []native.Frame{{Function: "abort", Hidden: true}, {Function: "pay"}}
	if cause := w.RootCause(); d.Focus() != 1 || w.Top().Function != "pay" || cause.Type != "Outer" || len(cause.Frames) != 2 {
		t.Errorf("focus %d, top %v, root cause %v", d.Focus(), w.Top(), cause)
	}
	if w.Causes = []native.Cause{{Type: "Middle"}, {Type: "Root"}}; w.RootCause().Type != "Root" {
		t.Errorf("root cause %v", w.RootCause())
	}
}
