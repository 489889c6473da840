package bytecode

import "slices"

// withoutSuspensions undoes the state machine that Kotlin makes of a suspend
// function, whose code differs in each copy of a finally block. Around each call
// that may suspend, it leaves out all but the call itself:
//
//	aload continuation; a local; putfield    for each live variable
//	aload continuation; a number; putfield   the state
//	the call
//	dup; aload marker; if_acmpne done; aload marker; return
//	resume: restore the variables; throw the failure, if any
//	done:
//
// A switch at the start of the method jumps to each resume. Targets are still offsets here.
func (m *method) withoutSuspensions() []Instruction {
	first := slices.IndexFunc(m.code, func(in Instruction) bool { return in.op == opTableSwitch })
	if first < 0 {
		return m.code
	}
	cases := slices.Sorted(slices.Values(m.code[first].targets))
	resumes := map[int]bool{}
	kept := slices.Clone(m.code[:first+1])
	for at := first + 1; at < len(m.code); at++ {
		call, resume := m.code[at], m.offset(at+6)
		if m.opsAt(at+1, opDup, opAload, opIfAcmpne, opAload, opReturn) {
			_, isCase := slices.BinarySearch(cases, resume)
			if done := m.index(m.code[at+3].targets[0]); isCase && done > at+6 {
				resumes[resume], kept, at = true, withoutSpills(kept), done-1
			}
		}
		kept = append(kept, call)
	}
	kept[first].targets = slices.DeleteFunc(kept[first].targets, func(pc int) bool { return resumes[pc] })
	return kept
}

// withoutSpills cuts the stores into the continuation off the end of code.
func withoutSpills(code []Instruction) []Instruction {
	continuation := -1
	for {
		m, start := method{code: code}, len(code)-3
		// A variable that only a debugger needs passes through a call.
		if m.opsAt(start, opAload, opInvokeStatic) {
			start--
		}
		if !m.opsAt(start, opAload) || !m.opsAt(len(code)-1, opPutField) || continuation >= 0 && code[start].local != continuation {
			return code
		}
		continuation, code = code[start].local, code[:start]
	}
}
