package dumptest

// A Stack is a Java stack, to which each method adds a call.
type Stack struct {
	// Segment holds the stack and nothing else.
	Segment *Segment
	// Bases has the last slot of each frame so far, the oldest first.
	Bases []uint64

	dump                                *Dump
	header, entry                       Struct
	sp, pc, literals, a0, j2i, previous uint64
	// returnAddress is 0 unless compiled code is on top.
	returnAddress uint64
	// decompiled says that the top frame's return address is to be swapped, and records lists the swaps.
	decompiled bool
	records    uint64
	// i2j is a copy of the entry's state: returnSP, a0, literals and pc.
	i2j [4]uint64
}

// NewStack returns a stack with the frame that every thread starts on.
func (d *Dump) NewStack() *Stack {
	s := &Stack{dump: d, Segment: d.NewSegment(3 * pageSize)}
	s.sp = s.Segment.Start + 3*pageSize
	s.header = Struct{s.Segment.Start, d, "J9JavaStack"}.Set("end", s.sp)
	return s.Special("J9SFMethodFrame", "JNI_NATIVE_METHOD")
}

func (s *Stack) grow(slots uint64) { s.sp -= slots * s.dump.word }

func (s *Stack) frame(kind string) Struct {
	size := s.dump.structures[kind].size
	s.sp -= size
	s.Bases = append(s.Bases, s.sp+size-s.dump.word)
	return Struct{s.sp, s.dump, kind}
}

// push adds a frame that saves the interpreter's registers.
func (s *Stack) push(kind string, tags uint64) Struct {
	f := s.frame(kind).Set("savedCP", s.literals).Set("savedPC", s.pc).Set("savedA0", s.a0|tags)
	s.literals = 0
	return f
}

// leaveCompiled stores the top compiled frame's return address in a slot.
func (s *Stack) leaveCompiled(slot uint64) {
	d := s.dump
	d.Put(slot, s.returnAddress)
	if s.decompiled {
		d.Put(slot, toDecompiler)
		s.records = d.alloc("J9JITDecompilationInfo").Set("pc", s.returnAddress).Set("pcAddress", slot).Set("next", s.records).At
	}
	s.returnAddress, s.decompiled = 0, false
}

func (s *Stack) saveState(to Struct) {
	to.Set("returnSP", s.i2j[0]).Set("a0", s.i2j[1]).Set("literals", s.i2j[2]).Set("pc", s.i2j[3])
}

// CallIn adds a call from C into Java.
func (s *Stack) CallIn() *Stack {
	d := s.dump
	s.a0, s.pc = s.push("J9SFJNICallInFrame", d.constant("J9SF_A0_INVISIBLE_TAG")).Addr("savedA0"), d.callInPC
	s.previous, s.i2j = s.entry.At, [4]uint64{}
	s.entry = d.alloc("J9VMEntryLocalStorage").Set("oldEntryLocalStorage", s.previous)
	return s
}

// Interpret adds a method that stands at a bytecode offset.
func (s *Stack) Interpret(m *Method, pc int) *Stack {
	callerSP := s.sp
	s.grow(m.locals)
	if s.returnAddress == 0 {
		s.push("J9SFStackFrame", 0)
	} else {
		f := s.frame("J9SFJ2IFrame").Set("previousJ2iFrame", s.j2i).Set("taggedReturnSP", callerSP|1)
		s.saveState(f.Set("specialFrameFlags", s.dump.constant("J9_STACK_FLAGS_JIT_CALL_IN_FRAME")).inner("i2jState"))
		s.leaveCompiled(f.Addr("returnAddress"))
		s.j2i = f.Addr("taggedReturnSP")
	}
	s.a0, s.literals, s.pc = callerSP-s.dump.word, m.At, m.code+uint64(pc)
	return s
}

// Enter adds a compiled method that has yet to build its frame.
func (s *Stack) Enter(b *Body) *Stack {
	if s.returnAddress == 0 {
		s.i2j = [4]uint64{s.sp, s.a0, s.literals, s.pc}
		s.saveState(s.entry.inner("i2jState"))
		s.grow(argSlots)
		s.returnAddress = returnToInterpreter
	}
	s.grow(1)
	s.Bases = append(s.Bases, s.sp)
	s.leaveCompiled(s.sp)
	s.returnAddress = b.returnAddress
	return s
}

// Run adds a compiled method.
func (s *Stack) Run(b *Body) *Stack {
	s.Enter(b).grow(frameSlots)
	return s
}

// Decompile marks the compiled method on top for decompilation.
func (s *Stack) Decompile() *Stack {
	s.decompiled = true
	return s
}

// Resolve adds a call from compiled code into the VM, after glue has pushed some slots.
// The kind is a J9_STACK_FLAGS_JIT_ constant, less that prefix.
func (s *Stack) Resolve(kind string, pushed uint64) *Stack {
	d := s.dump
	if kind == "EXCEPTION_CATCH_RESOLVE" {
		s.returnAddress -= 4
	}
	s.grow(pushed)
	returnSP := s.sp
	f := s.frame("J9SFJITResolveFrame").Set("taggedRegularReturnSP", returnSP|d.constant("J9SF_A0_INVISIBLE_TAG"))
	f.Set("specialFrameFlags", d.constant("J9_STACK_FLAGS_JIT_RESOLVE_FRAME")|d.constant("J9_STACK_FLAGS_JIT_"+kind))
	s.leaveCompiled(f.Addr("returnAddress"))
	s.a0, s.literals, s.pc = f.Addr("taggedRegularReturnSP"), 0, d.constant("J9SF_FRAME_TYPE_JIT_RESOLVE")
	return s
}

// Native adds a native method, with two references pushed on top.
func (s *Stack) Native(m *Method) *Stack {
	d := s.dump
	callerSP := s.sp
	s.grow(argSlots)
	f := s.push("J9SFMethodFrame", 0).Set("method", m.At)
	if s.returnAddress != 0 {
		f.Set("specialFrameFlags", d.constant("J9_STACK_FLAGS_JIT_NATIVE_TRANSITION")).Set("savedA0", callerSP)
		s.leaveCompiled(f.Addr("savedCP"))
	}
	s.grow(2)
	s.a0, s.literals, s.pc = callerSP-d.word, 2*d.word, d.constant("J9SF_FRAME_TYPE_JNI_NATIVE_METHOD")
	return s
}

// CallOut adds a native method that compiled code calls directly. It is tagged if that code is the method's own glue.
func (s *Stack) CallOut(m *Method, tagged bool) *Stack {
	d := s.dump
	f := s.frame("J9SFMethodFrame").Set("method", m.At).Set("specialFrameFlags", d.constant("J9_STACK_FLAGS_JIT_JNI_CALL_OUT_FRAME"))
	if tagged {
		f.Set("savedA0", d.constant("J9SF_A0_INVISIBLE_TAG"))
	}
	s.leaveCompiled(f.Addr("savedCP"))
	s.a0, s.literals, s.pc = f.Addr("savedA0"), 0, d.constant("J9SF_FRAME_TYPE_JIT_JNI_CALLOUT")
	return s
}

// Special adds one of the interpreter's own frames: its structure, and its J9SF_FRAME_TYPE_ constant less that prefix.
func (s *Stack) Special(structure, kind string) *Stack {
	s.a0 = s.push(structure, 0).Addr("savedA0")
	s.pc = s.dump.constant("J9SF_FRAME_TYPE_" + kind)
	return s
}

// saveTo writes the registers to a J9VMThread or a J9VMContinuation.
func (s *Stack) saveTo(to Struct) {
	to.Set("sp", s.sp).Set("pc", s.pc).Set("literals", s.literals).Set("arg0EA", s.a0)
	to.Set("j2iFrame", s.j2i).Set("stackObject", s.header.At).Set("decompilationStack", s.records)
	if to.kind == "J9VMThread" {
		to.Set("entryLocalStorage", s.entry.At)
	} else {
		s.saveState(to.Set("oldEntryLocalStorage", s.previous).inner("i2jState"))
	}
}
