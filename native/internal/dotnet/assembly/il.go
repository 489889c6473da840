package assembly

import "fmt"

// CallKind says how an instruction passes control on.
type CallKind uint8

// The kinds of call.
const (
	// Direct is call, callvirt or newobj.
	Direct CallKind = iota
	// Indirect is calli.
	Indirect
	// Throw is throw or rethrow.
	Throw
)

// A Call is an instruction that can leave its method on the stack below another.
type Call struct {
	Kind   CallKind
	Offset int
	// End is the offset after the call. Resume is also after what can follow it without
	// any machine code: a pop, the store of a new object, which exists before its constructor
	// runs, or the end of a finally block that the JIT has copied.
	End, Resume int
	// Leaves says that the instruction at Resume leaves a protected block.
	Leaves bool
	// Name is the called method's own name, without its class.
	Name string
	// Row is that method's row, or 0 if it is not known to be in this assembly.
	Row int
}

// IsFailFast reports whether the call is of Environment.FailFast, as far as its name tells.
func (c *Call) IsFailFast() bool { return c.Name == "FailFast" && c.Row == 0 }

// The opcodes that are told apart (ECMA-335 III.1.2.1). Those of two bytes start with 0xfe.
const (
	opPop, opCall, opCalli         = 0x26, 0x28, 0x29
	opSwitch, opCallvirt, opNewobj = 0x45, 0x6f, 0x73
	opThrow, opEndfinally, opLeave = 0x7a, 0xdc, 0xdd
	opLeaveS, opPrefix, opRethrow  = 0xde, 0xfe, 0xfe1a
)

func operandSize(op int) int {
	in := func(first, last int) bool { return first <= op && op <= last }
	switch {
	// Short forms of arguments, locals, constants and branches; unaligned. and no.
	case in(0x0e, 0x13), op == 0x1f, in(0x2b, 0x37), op == opLeaveS, op == 0xfe12, op == 0xfe19:
		return 1
	// Long forms of arguments and locals.
	case in(0xfe09, 0xfe0e):
		return 2
	// Constants of 32 bits, long branches, a switch's count, and tokens.
	case op == 0x20, op == 0x22, in(0x27, 0x29), in(0x38, opSwitch), in(0x6f, 0x75), op == 0x79, in(0x7b, 0x81),
		op == 0x8c, op == 0x8d, op == 0x8f, in(0xa3, 0xa5), op == 0xc2, op == 0xc6, op == 0xd0, op == opLeave,
		op == 0xfe06, op == 0xfe07, op == 0xfe15, op == 0xfe16, op == 0xfe1c:
		return 4
	case op == 0x21, op == 0x23:
		return 8
	}
	return 0
}

// instruction decodes the opcode at an offset, and returns the next instruction's offset, or -1 if it is cut short.
func instruction(code []byte, at int) (op, next int) {
	op, next = int(code[at]), at+1
	if op == opPrefix {
		if next == len(code) {
			return op, -1
		}
		op, next = op<<8|int(code[next]), next+1
	}
	end := int64(next + operandSize(op))
	if op == opSwitch && end <= int64(len(code)) {
		end += 4 * int64(le.Uint32(code[next:]))
	}
	if end > int64(len(code)) {
		return op, -1
	}
	return op, int(end)
}

func (m *Methods) calls(code []byte) ([]Call, error) {
	var calls []Call
	for at := 0; at < len(code); {
		op, next := instruction(code, at)
		if next < 0 {
			return nil, fmt.Errorf("the instruction at IL offset %#x runs past the end of the method", at)
		}
		if n := len(calls); n > 0 && calls[n-1].Resume == at {
			switch last := &calls[n-1]; {
			case op == opLeave, op == opLeaveS:
				last.Leaves = true
			case last.Kind != Throw && (op == opPop || op == opEndfinally) || code[last.Offset] == opNewobj && storesLocal(op):
				last.Resume = next
			}
		}
		switch call := (Call{Offset: at, End: next, Resume: next}); op {
		case opCall, opCallvirt, opNewobj:
			call.Name, call.Row = m.target(le.Uint32(code[at+1:]))
			calls = append(calls, call)
		case opCalli:
			call.Kind = Indirect
			calls = append(calls, call)
		case opThrow, opRethrow:
			call.Kind = Throw
			calls = append(calls, call)
		}
		at = next
	}
	return calls, nil
}

func storesLocal(op int) bool { return op >= 0x0a && op <= 0x0d || op == 0x13 || op == 0xfe0e }
