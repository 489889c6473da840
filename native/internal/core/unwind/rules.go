package unwind

import (
	"errors"
	"slices"

	"github.com/triage/triage/native/internal/core"
)

// maxRemembered bounds the stack of saved states. Compilers nest one or two.
const maxRemembered = 32

// A how is a way to find a value of the caller's. The CFA, from which offsets
// count, is the stack pointer as it was before the call.
type how uint8

const (
	unchanged how = iota
	undefined
	atOffset
	isOffset
	inRegister
	atExpression
	isExpression
)

// A rule finds one value. That for the CFA is its expression, or else its register plus its offset.
type rule struct {
	how        how
	register   uint64
	offset     int64
	expression []byte
}

type savedRegister struct {
	number uint64
	rule
}

// A row is the rules for one address: how to get the caller's registers from a frame's own.
type row struct {
	cfa   rule
	saved []savedRegister
	// signal marks a handler's trampoline, whose caller was interrupted. An outermost frame has no caller.
	signal, outermost bool
}

// entryRow holds at the first instruction of any function.
var entryRow = &row{cfa: rule{register: core.RSP, offset: 8}, saved: []savedRegister{{core.RIP, rule{how: atOffset, offset: -8}}}}

var errUnknownRegister = errors.New("its unwind rules need a register whose value is not known")

func (r *row) apply(m *core.Memory, own *core.Registers) (Cursor, error) {
	m.ClearError()
	cfa, err := r.findCFA(m, own)
	if err != nil {
		return Cursor{}, err
	}
	caller := Cursor{Registers: *own, Exact: r.signal}
	caller.Registers[core.RSP] = cfa
	for i := range r.saved {
		saved := &r.saved[i]
		// An epilogue keeps the rules of registers that it has popped, whose slots a small dump may lack.
		switch value, err := saved.find(m, own, cfa); {
		case err == nil:
			caller.Registers[saved.number] = value
		case saved.number == core.RIP || saved.number == core.RSP:
			return Cursor{}, err
		}
	}
	return caller, nil
}

func (r *row) findCFA(m *core.Memory, own *core.Registers) (core.Address, error) {
	if r.cfa.how == isExpression {
		return evaluate(r.cfa.expression, m, own)
	}
	// A resumed cursor has only these two for certain.
	if n := r.cfa.register; own[n] == 0 && n != core.RSP && n != core.RBP {
		return 0, errUnknownRegister
	}
	return own[r.cfa.register] + core.Address(r.cfa.offset), nil
}

func (r *rule) find(m *core.Memory, own *core.Registers, cfa core.Address) (core.Address, error) {
	value := cfa + core.Address(r.offset)
	switch r.how {
	case inRegister:
		return own[r.register], nil
	case atExpression, isExpression:
		var err error
		if value, err = evaluate(r.expression, m, own, cfa); err != nil {
			return 0, err
		}
	}
	if r.how == atOffset || r.how == atExpression {
		value = core.Address(m.Uint(value, 8))
	}
	return value, m.TakeError()
}

// The instructions, DW_CFA_*. The first three have an operand in their low six bits.
const (
	opAdvance = 0x40
	opOffset  = 0x80
	opRestore = 0xC0

	opNop             = 0x00
	opSetLocation     = 0x01
	opAdvance1        = 0x02
	opAdvance2        = 0x03
	opAdvance4        = 0x04
	opOffsetExtended  = 0x05
	opRestoreExtended = 0x06
	opUndefined       = 0x07
	opSameValue       = 0x08
	opRegister        = 0x09
	opRememberState   = 0x0A
	opRestoreState    = 0x0B
	opCFA             = 0x0C
	opCFARegister     = 0x0D
	opCFAOffset       = 0x0E
	opCFAExpression   = 0x0F
	opExpression      = 0x10
	opOffsetSigned    = 0x11
	opCFASigned       = 0x12
	opCFAOffsetSigned = 0x13
	opValueOffset     = 0x14
	opValueSigned     = 0x15
	opValueExpression = 0x16
	opArgumentsSize   = 0x2E
	opOffsetNegative  = 0x2F
)

const registerCount = uint64(len(core.Registers{}))

type state struct {
	cfa       rule
	registers [registerCount]rule
}

// A machine runs the programs of a CIE and an FDE, which build rules while they move through a function.
type machine struct {
	*cie
	state
	initial    state
	remembered []state
	location   core.Address
}

// run returns the row for an address in the function that begins at start.
func (c *cie) run(fde stream, start, at core.Address) (*row, error) {
	m := machine{cie: c, location: start}
	m.cfa.register = registerCount
	for _, program := range []stream{c.program, fde} {
		m.initial = m.state
		for len(program.data) > 0 && m.location <= at {
			m.execute(&program)
		}
		if program.bad {
			return nil, errDamaged
		}
	}
	returnAddress := m.registers[core.RIP].how
	r := &row{cfa: m.cfa, signal: c.signal, outermost: returnAddress == undefined}
	if !r.outermost && (returnAddress == unchanged || m.cfa.how != isExpression && m.cfa.register >= registerCount) {
		return nil, errDamaged
	}
	for number, rule := range m.registers {
		if rule.how == inRegister && rule.register >= registerCount {
			return nil, errUnknownRegister
		}
		if rule.how != unchanged && rule.how != undefined {
			r.saved = append(r.saved, savedRegister{uint64(number), rule})
		}
	}
	return r, nil
}

func (m *machine) execute(s *stream) {
	op := s.byte()
	switch operand := uint64(op & 0x3F); op &^ 0x3F {
	case opAdvance:
		m.advance(operand)
	case opOffset:
		m.set(operand, m.factored(atOffset, int64(s.uleb())))
	case opRestore:
		m.restore(operand)
	default:
		m.executeExtended(op, s)
	}
}

// executeExtended relies on Go's making calls from left to right, which is the operands' order.
func (m *machine) executeExtended(op byte, s *stream) {
	switch op {
	case opNop:
	case opArgumentsSize:
		s.uleb()
	case opSetLocation:
		m.location = s.pointer(m.encoding)
	case opAdvance1, opAdvance2, opAdvance4:
		m.advance(s.uint(1 << (op - opAdvance1)))

	case opOffsetExtended:
		m.set(s.uleb(), m.factored(atOffset, int64(s.uleb())))
	case opOffsetNegative:
		m.set(s.uleb(), m.factored(atOffset, -int64(s.uleb())))
	case opOffsetSigned:
		m.set(s.uleb(), m.factored(atOffset, s.sleb()))
	case opValueOffset:
		m.set(s.uleb(), m.factored(isOffset, int64(s.uleb())))
	case opValueSigned:
		m.set(s.uleb(), m.factored(isOffset, s.sleb()))
	case opUndefined:
		m.set(s.uleb(), rule{how: undefined})
	case opSameValue:
		m.set(s.uleb(), rule{})
	case opRegister:
		m.set(s.uleb(), rule{how: inRegister, register: s.uleb()})
	case opExpression:
		m.set(s.uleb(), rule{how: atExpression, expression: s.expression()})
	case opValueExpression:
		m.set(s.uleb(), rule{how: isExpression, expression: s.expression()})
	case opRestoreExtended:
		m.restore(s.uleb())

	case opCFA:
		m.cfa = rule{register: s.uleb(), offset: int64(s.uleb())}
	case opCFASigned:
		m.cfa = rule{register: s.uleb(), offset: s.sleb() * m.dataFactor}
	case opCFARegister:
		m.cfa = rule{register: s.uleb(), offset: m.cfa.offset}
	case opCFAOffset:
		m.cfa.offset = int64(s.uleb())
	case opCFAOffsetSigned:
		m.cfa.offset = s.sleb() * m.dataFactor
	case opCFAExpression:
		m.cfa.how, m.cfa.expression = isExpression, s.expression()

	case opRememberState:
		m.remembered = append(m.remembered, m.state)
		if len(m.remembered) > maxRemembered {
			s.fail()
		}
	case opRestoreState:
		last := len(m.remembered) - 1
		if last < 0 {
			s.fail()
			return
		}
		m.state, m.remembered = m.remembered[last], m.remembered[:last]
	default:
		s.fail()
	}
}

func (m *machine) advance(delta uint64) { m.location += core.Address(delta * m.codeFactor) }

func (m *machine) factored(h how, n int64) rule { return rule{how: h, offset: n * m.dataFactor} }

// set ignores the vector registers, which no walk needs.
func (m *machine) set(register uint64, r rule) {
	if register < registerCount {
		m.registers[register] = r
	}
}

func (m *machine) restore(register uint64) {
	if register < registerCount {
		m.registers[register] = m.initial.registers[register]
	}
}

// expression returns a copy, so that a row does not keep its whole record in memory.
func (s *stream) expression() []byte {
	size := s.uleb()
	if size > maxExpressionSteps {
		s.fail()
	}
	return slices.Clone(s.take(size))
}
