package dumptest

import "slices"

// Bytes returns the core file. Each call links the VM's lists anew, so a test
// damages those through a hook, which runs afterwards.
func (d *Dump) Bytes(hooks ...func()) []byte {
	d.linkThreads()
	d.linkMonitors()
	d.linkBodies()
	for _, hook := range hooks {
		hook()
	}

	segments := slices.DeleteFunc(slices.Clone(d.segments), func(s *Segment) bool { return s.Unlisted })
	headerSize, entrySize, sectionSize := 40+3*d.word, 8+6*d.word, 16+6*d.word
	count, notes := uint64(len(segments)+1), d.notes()
	notesAt := headerSize + count*entrySize
	table, body := d.programHeader(4, notesAt, 0, uint64(len(notes)), 0), notes
	for _, s := range segments {
		body = append(body, make([]byte, roundUp(notesAt+uint64(len(body)), pageSize)-notesAt-uint64(len(body)))...)
		size := roundUp(uint64(len(s.bytes)), pageSize)
		offset, stored := notesAt+uint64(len(body)), uint64(0)
		if !s.Omitted {
			stored = size + s.Sparse
			body = append(append(body, s.bytes...), make([]byte, size-uint64(len(s.bytes)))...)
		}
		table = append(table, d.programHeader(1, offset, s.Start, stored, size+s.Sparse)...)
	}

	var sectionsAt, sections uint64
	if d.options.ExtendedCount {
		sectionsAt, sections = notesAt+uint64(len(body)), 1
		section := make([]byte, sectionSize)
		d.order.PutUint32(section[12+4*d.word:], uint32(count))
		body, count = append(body, section...), 0xFFFF
	}
	encoding := byte(1)
	if d.options.BigEndian {
		encoding = 2
	}
	e, w := d.encode, d.word
	machine, _, _ := d.machine()
	return slices.Concat(
		[]byte{0x7F, 'E', 'L', 'F', byte(w / 4), encoding, 1}, make([]byte, 9), e(2, 4), e(2, machine), e(4, 1),
		e(w, 0), e(w, headerSize), e(w, sectionsAt), e(4, 0),
		e(2, headerSize), e(2, entrySize), e(2, count), e(2, sectionSize), e(2, sections), e(2, 0),
		table, body)
}

// machine returns the ELF number of the processor, and where its sp and pc are among the registers.
func (d *Dump) machine() (number, sp, pc uint64) {
	switch {
	case d.options.BigEndian && d.options.Narrow:
		return 20, 1, 32 // PowerPC
	case d.options.BigEndian:
		return 22, 17, 1 // IBM Z
	case d.options.Narrow:
		return 3, 15, 12 // x86
	}
	return 62, 19, 16
}

func (d *Dump) programHeader(kind, offset, address, stored, size uint64) []byte {
	const readWrite = 6
	e, w := d.encode, d.word
	place := slices.Concat(e(w, offset), e(w, address), e(w, 0), e(w, stored), e(w, size))
	if d.options.Narrow {
		return slices.Concat(e(4, kind), place, e(4, readWrite), e(4, pageSize))
	}
	return slices.Concat(e(4, kind), e(4, readWrite), place, e(8, pageSize))
}

// FileAddress returns where the nth of Files is mapped. No segment is there.
func FileAddress(n int) uint64 { return 0x7000_0000 + uint64(n)<<16 }

func (d *Dump) notes() []byte {
	e, w := d.encode, d.word
	registers := make([]byte, 48*w)
	_, sp, pc := d.machine()
	copy(registers[sp*w:], e(w, d.sp))
	copy(registers[pc*w:], e(w, d.pc))
	status := slices.Concat(make([]byte, 12), e(2, d.signal), make([]byte, 2+2*w), e(4, d.signalled), make([]byte, 12+8*w), registers)
	signal := slices.Concat(e(4, d.signal), e(4, 0), e(4, 1), make([]byte, w-4), e(w, d.faultAddress))

	files := slices.Concat(e(w, uint64(len(d.Files))), e(w, pageSize))
	var paths []byte
	for i, path := range d.Files {
		files = slices.Concat(files, e(w, FileAddress(i)), e(w, FileAddress(i+1)), e(w, 0))
		paths = append(append(paths, path...), 0)
	}
	note := func(kind uint64, content []byte) []byte {
		size := uint64(len(content))
		return slices.Concat(e(4, 5), e(4, size), e(4, kind), []byte("CORE\x00\x00\x00\x00"), content, make([]byte, roundUp(size, 4)-size))
	}
	return slices.Concat(note(1, status), note(3, make([]byte, 30)), note(0x53494749, signal), note(0x46494c45, append(files, paths...)))
}
