package unwind

import (
	"cmp"

	"github.com/triage/triage/native/internal/core"
)

// maxExpressionSteps bounds an expression's length and its run. The longest in use, the PLT's, takes nine.
const maxExpressionSteps = 64

// The operations, DW_OP_*, that may stand in unwind rules.
const (
	exprDeref        = 0x06
	exprConst1u      = 0x08 // Signed and unsigned alternate, for 1, 2, 4 and 8 bytes.
	exprConst8s      = 0x0F
	exprConstU       = 0x10
	exprConstS       = 0x11
	exprDup          = 0x12
	exprDrop         = 0x13
	exprOver         = 0x14
	exprPick         = 0x15
	exprSwap         = 0x16
	exprRot          = 0x17
	exprAbs          = 0x19
	exprAnd          = 0x1A
	exprDiv          = 0x1B
	exprMinus        = 0x1C
	exprMod          = 0x1D
	exprMul          = 0x1E
	exprNeg          = 0x1F
	exprNot          = 0x20
	exprOr           = 0x21
	exprPlus         = 0x22
	exprPlusConst    = 0x23
	exprShl          = 0x24
	exprShr          = 0x25
	exprShra         = 0x26
	exprXor          = 0x27
	exprBranch       = 0x28
	exprEq           = 0x29
	exprGe           = 0x2A
	exprGt           = 0x2B
	exprLe           = 0x2C
	exprLt           = 0x2D
	exprNe           = 0x2E
	exprSkip         = 0x2F
	exprLit0         = 0x30
	exprLit31        = 0x4F
	exprBaseRegister = 0x70 // One for each register, from 0 to 31.
	exprBaseExtended = 0x92
	exprDerefSize    = 0x94
	exprNop          = 0x96
)

// An evaluator is DWARF's stack machine.
type evaluator struct {
	stream
	whole []byte
	stack []int64
}

// evaluate runs an expression on a stack that starts with the values given.
func evaluate(expression []byte, m *core.Memory, registers *core.Registers, initial ...core.Address) (core.Address, error) {
	e := evaluator{stream: stream{data: expression}, whole: expression}
	for _, value := range initial {
		e.push(int64(value))
	}
	for steps := 0; len(e.data) > 0 && !e.bad; steps++ {
		if steps == maxExpressionSteps {
			return 0, errDamaged
		}
		e.execute(e.byte(), m, registers)
	}
	value := e.pop()
	if e.bad {
		return 0, cmp.Or(m.TakeError(), errDamaged)
	}
	return core.Address(value), m.TakeError()
}

func (e *evaluator) push(values ...int64) { e.stack = append(e.stack, values...) }

func (e *evaluator) peek(depth int) int64 {
	if depth >= len(e.stack) {
		e.fail()
		return 0
	}
	return e.stack[len(e.stack)-1-depth]
}

func (e *evaluator) pop() int64 {
	value := e.peek(0)
	e.stack = e.stack[:max(len(e.stack)-1, 0)]
	return value
}

func (e *evaluator) execute(op byte, m *core.Memory, registers *core.Registers) {
	switch {
	case op >= exprLit0 && op <= exprLit31:
		e.push(int64(op - exprLit0))
	case op >= exprConst1u && op <= exprConst8s:
		if size := uint64(1) << ((op - exprConst1u) / 2); op%2 == 0 {
			e.push(int64(e.uint(size)))
		} else {
			e.push(e.int(size))
		}
	case op >= exprBaseRegister && op <= exprBaseRegister+core.RIP:
		e.push(int64(registers[op-exprBaseRegister]) + e.sleb())
	case op == exprBaseExtended:
		number := e.uleb()
		if number >= registerCount {
			e.fail()
			return
		}
		e.push(int64(registers[number]) + e.sleb())
	case op == exprDeref:
		e.push(int64(m.Uint(core.Address(e.pop()), 8)))
	case op == exprDerefSize:
		size := int(e.byte())
		if size < 1 || size > 8 {
			e.fail()
			return
		}
		e.push(int64(m.Uint(core.Address(e.pop()), size)))
	default:
		e.executeOnStack(op)
	}
}

func (e *evaluator) executeOnStack(op byte) {
	switch op {
	case exprNop:
	case exprConstU:
		e.push(int64(e.uleb()))
	case exprConstS:
		e.push(e.sleb())
	case exprDup:
		e.push(e.peek(0))
	case exprOver:
		e.push(e.peek(1))
	case exprPick:
		e.push(e.peek(int(e.byte())))
	case exprDrop:
		e.pop()
	case exprSwap:
		e.push(e.pop(), e.pop())
	case exprRot:
		first, second, third := e.pop(), e.pop(), e.pop()
		e.push(first, third, second)
	case exprAbs:
		value := e.pop()
		e.push(max(value, -value))
	case exprNeg:
		e.push(-e.pop())
	case exprNot:
		e.push(^e.pop())
	case exprPlusConst:
		e.push(e.pop() + int64(e.uleb()))
	case exprSkip:
		e.jump(e.int(2))
	case exprBranch:
		if distance, condition := e.int(2), e.pop(); condition != 0 {
			e.jump(distance)
		}
	default:
		right, left := e.pop(), e.pop()
		value, ok := combine(op, left, right)
		if !ok {
			e.fail()
		}
		e.push(value)
	}
}

func (e *evaluator) jump(distance int64) {
	to := int64(len(e.whole)-len(e.data)) + distance
	if to < 0 || to > int64(len(e.whole)) {
		e.fail()
		return
	}
	e.data = e.whole[to:]
}

func combine(op byte, a, b int64) (value int64, ok bool) {
	if b == 0 && (op == exprDiv || op == exprMod) {
		return 0, false
	}
	switch op {
	case exprAnd:
		return a & b, true
	case exprOr:
		return a | b, true
	case exprXor:
		return a ^ b, true
	case exprPlus:
		return a + b, true
	case exprMinus:
		return a - b, true
	case exprMul:
		return a * b, true
	case exprDiv:
		return a / b, true
	case exprMod:
		return int64(uint64(a) % uint64(b)), true
	case exprShl:
		return a << uint64(b), true
	case exprShr:
		return int64(uint64(a) >> uint64(b)), true
	case exprShra:
		return a >> uint64(b), true
	}
	if op == exprEq && a == b || op == exprNe && a != b || op == exprGe && a >= b ||
		op == exprGt && a > b || op == exprLe && a <= b || op == exprLt && a < b {
		value = 1
	}
	return value, op >= exprEq && op <= exprNe
}
