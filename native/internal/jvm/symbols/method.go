package symbols

import (
	"cmp"
	"slices"
	"sort"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/bytecode"
	"github.com/triage/triage/native/internal/jvm/classfile"
)

// A method is analysed when the first frame needs it.
type method struct {
	*classfile.Method
	body func() *body
}

type body struct {
	code    []bytecode.Instruction
	finally bytecode.Ranges
	// lines is in order of pc.
	lines  []native.LineEntry
	onLine map[int][]*bytecode.Instruction
}

func newBody(m *classfile.Method) *body {
	b := &body{
		finally: bytecode.FinallyRanges(m.Code, m.Handlers, bytecode.ClassFile),
		lines:   slices.SortedStableFunc(slices.Values(m.Lines), func(a, b native.LineEntry) int { return cmp.Compare(a.PC, b.PC) }),
		onLine:  map[int][]*bytecode.Instruction{},
	}
	b.code, _ = bytecode.Decode(m.Code, bytecode.ClassFile)
	for _, entry := range b.lines {
		b.onLine[entry.Line] = nil
	}
	for i := range b.code {
		line := b.lineAt(b.code[i].PC)
		b.onLine[line] = append(b.onLine[line], &b.code[i])
	}
	return b
}

func (b *body) lineAt(pc int) int {
	after := sort.Search(len(b.lines), func(i int) bool { return b.lines[i].PC > pc })
	if after == 0 {
		return 0
	}
	return b.lines[after-1].Line
}

func (b *body) hasInstructionAt(pc int) bool {
	after := sort.Search(len(b.code), func(i int) bool { return b.code[i].PC > pc })
	return pc == 0 || after > 0 && b.code[after-1].HoldsFrameAt(pc)
}

// place says what the method adds to a frame at the site, if it can have one there.
func (m *method) place(s site, file *classfile.Class) (placement, bool) {
	if m.Native {
		return placement{native: true}, s.line == 0 && s.pc <= 0
	}
	if s.native || s.pc < 0 && s.line == 0 {
		return placement{}, true
	}
	b := m.body()
	if s.pc >= 0 {
		line := b.lineAt(s.pc)
		_, written, _ := file.SourceMap.Written(line)
		fits := b.hasInstructionAt(s.pc) && (s.line == 0 || s.line == line || s.line == written)
		return placement{line: line, finally: b.finally.Contains(s.pc), unsure: b.finally.Partial}, fits
	}
	onLine, ok := b.onLine[s.line]
	if !ok || b.finally.Empty() {
		return placement{unsure: b.finally.Partial}, ok
	}
	// A line can hold a try block and its finally. The frame is in the finally
	// only if every instruction at which it could stand is.
	candidates := narrow(onLine, (*bytecode.Instruction).CanThrow)
	if s.callee != "" && s.callee != "<clinit>" && s.callee != "loadClass" {
		candidates = narrow(candidates, (*bytecode.Instruction).IsCall)
		candidates = narrow(candidates, func(in *bytecode.Instruction) bool { return in.IsCall() && file.CalledName(in.Operand) == s.callee })
	}
	outside := func(in *bytecode.Instruction) bool { return !b.finally.Contains(in.PC) }
	return placement{finally: len(candidates) > 0 && !slices.ContainsFunc(candidates, outside), unsure: b.finally.Partial}, true
}

// narrow returns the instructions that pass a test, or all of them if none does.
func narrow(all []*bytecode.Instruction, test func(*bytecode.Instruction) bool) []*bytecode.Instruction {
	passed := slices.DeleteFunc(slices.Clone(all), func(in *bytecode.Instruction) bool { return !test(in) })
	if len(passed) == 0 {
		return all
	}
	return passed
}
