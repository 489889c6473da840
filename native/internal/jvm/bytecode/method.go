package bytecode

import (
	"cmp"
	"math"
	"slices"
)

// A span is a half-open range of offsets, or of instruction indexes.
type span struct{ start, end int }

// Ranges is a set of bytecode offsets. The zero value is empty.
type Ranges struct {
	// spans are in order, and neither touch nor overlap.
	spans []span
	// Partial says that the search for them reached its bound, so some may be missing.
	Partial bool
}

func newRanges(spans []span) Ranges {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else if s.start < s.end {
			merged = append(merged, s)
		}
	}
	return Ranges{spans: merged}
}

// Contains says whether pc is in the set.
func (r Ranges) Contains(pc int) bool {
	i, found := slices.BinarySearchFunc(r.spans, pc, func(s span, pc int) int { return cmp.Compare(s.start, pc) })
	return found || i > 0 && pc < r.spans[i-1].end
}

// Empty says whether the set has no offset in it.
func (r Ranges) Empty() bool { return len(r.spans) == 0 }

// A method is decoded code, with places given as indexes of instructions.
type method struct {
	code []Instruction
	// size is the offset after the last instruction.
	size int
	// nextUse is the next instruction that names the same local variable, or 0.
	nextUse []int
	// firstSource is the first instruction that jumps or throws to each one, or noSource.
	firstSource []int
	// protects holds, for each catch-all handler, the instructions that it covers.
	protects map[int][]span
}

const noSource = math.MaxInt

func newMethod(code []byte, handlers []Handler, dialect Dialect) *method {
	m := &method{protects: map[int][]span{}}
	m.code, m.size = Decode(code, dialect)
	m.code = m.withoutSuspensions()
	m.nextUse = make([]int, len(m.code))
	m.firstSource = slices.Repeat([]int{noSource}, len(m.code)+1)

	lastUse := map[int]int{}
	for i, in := range m.code {
		if in.local >= 0 {
			if last, used := lastUse[in.local]; used {
				m.nextUse[last] = i
			}
			lastUse[in.local] = i
		}
		for j, pc := range in.targets {
			target := m.index(pc)
			in.targets[j] = target
			m.firstSource[target] = min(m.firstSource[target], i)
		}
	}
	for _, h := range handlers {
		covered, target := span{m.index(h.Start), m.index(h.End)}, m.index(h.Target)
		m.firstSource[target] = min(m.firstSource[target], covered.start)
		if h.CatchAll && covered.start < covered.end && h.Target >= 0 {
			m.protects[target] = append(m.protects[target], covered)
		}
	}
	return m
}

// index returns the first instruction at or after pc; past the last, their number.
func (m *method) index(pc int) int {
	i, _ := slices.BinarySearchFunc(m.code, pc, func(in Instruction, pc int) int { return cmp.Compare(in.PC, pc) })
	return i
}

func (m *method) offset(index int) int {
	if index >= len(m.code) {
		return m.size
	}
	return m.code[index].PC
}

// opsAt says whether the instructions from index onwards are ops.
func (m *method) opsAt(index int, ops ...opcode) bool {
	return index >= 0 && index+len(ops) <= len(m.code) &&
		slices.EqualFunc(m.code[index:index+len(ops)], ops, func(in Instruction, op opcode) bool { return in.op == op })
}
