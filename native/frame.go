package native

import (
	"fmt"
	"strconv"
	"strings"
)

// A Frame is one call on a stack.
type Frame struct {
	// Function is qualified and has no arguments, as in "com.acme.Shop.hold".
	Function string `json:"function,omitzero"`
	Class    string `json:"class,omitzero"`
	Method   string `json:"method,omitzero"`
	// Descriptor tells overloads apart, in the runtime's own notation.
	Descriptor string `json:"descriptor,omitzero"`
	Module     string `json:"module,omitzero"`
	File       string `json:"file,omitzero"`
	// Line is 0 where unknown.
	Line int `json:"line,omitzero"`
	// PC is the bytecode or IL offset.
	PC      int     `json:"pc,omitzero"`
	Address Address `json:"address,omitzero"`
	// Offset is a native frame's distance in bytes from the start of Function
	// or, if it has no name, of Module.
	Offset int `json:"offset,omitzero"`
	// Repeat is how often the frame occurs, where the input folded recursion.
	// Each frame of a folded cycle carries the count.
	Repeat int `json:"repeat,omitzero"`

	Kind FrameKind                `json:"kind"`
	Type CLRDataDetailedFrameType `json:"type,omitzero"`

	// HasPC tells a PC of 0 from none.
	HasPC    bool `json:"-"`
	Compiled bool `json:"compiled,omitzero"`
	Inlined  bool `json:"inlined,omitzero"`
	// Hidden marks the dump machinery and methods that the VM leaves out of its own traces.
	Hidden bool `json:"hidden,omitzero"`
	InApp  bool `json:"in_app,omitzero"`
}

// CompleteName fills in a managed frame's class and method from its function, or
// the function from them.
func (f *Frame) CompleteName() {
	switch {
	case f.Kind != KindManaged:
	case f.Class == "" && f.Method == "":
		dot := strings.LastIndexByte(f.Function, '.')
		if dot > 0 && f.Function[dot-1] == '.' {
			dot-- // .NET's constructors are named ".ctor" and ".cctor".
		}
		f.Class, f.Method = f.Function[:max(dot, 0)], f.Function[dot+1:]
	case f.Function == "" && f.Class != "" && f.Method != "":
		f.Function = f.Class + "." + f.Method
	}
}

// FrameKind says whose code a frame runs.
type FrameKind uint8

// The kinds of frame. KindRuntime covers stubs, call-in frames and the like.
const (
	KindManaged FrameKind = iota
	KindNative
	KindRuntime
)

var frameKindNames = [...]string{"managed", "native", "runtime"}

func (k FrameKind) String() string {
	if int(k) < len(frameKindNames) {
		return frameKindNames[k]
	}
	return fmt.Sprintf("FrameKind(%d)", uint8(k))
}

// MarshalText returns the kind's name.
func (k FrameKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText accepts a kind's name in any letter case.
func (k *FrameKind) UnmarshalText(text []byte) error {
	for i, name := range frameKindNames {
		if strings.EqualFold(string(text), name) {
			*k = FrameKind(i)
			return nil
		}
	}
	return fmt.Errorf("%.60q is no frame kind; write managed, native or runtime", text)
}

// An Address is a machine address. It is written as hex text, because JSON
// numbers and rules' integers cannot hold all 64 bits.
type Address uint64

func (a Address) String() string { return "0x" + strconv.FormatUint(uint64(a), 16) }

// MarshalText returns "0x" and lower-case digits.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText accepts hex digits, with or without "0x". Empty text is 0.
func (a *Address) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*a = 0
		return nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(string(text)), "0x"), 16, 64)
	if err != nil {
		return fmt.Errorf("%.60q is no address; write up to 16 hex digits, as in \"0x7f00\"", text)
	}
	*a = Address(n)
	return nil
}
