package bytecode

// closesResource recognises try-with-resources as javac 7 to 10 wrote it: a
// catch that notes the exception and throws it on, then a finally block that
// tests the note before it closes. Later versions use no catch-all handler.
func (f *finder) closesResource(handler int) bool {
	if !f.opsAt(handler-5, opAstore, opAload, opAstore, opAload, opThrow) {
		return false
	}
	at := handler + 1
	note := f.code[handler-3].local
	if f.opsAt(at, opAload, opIfNull) && f.code[at].local != note {
		at += 2 // The resource may be null.
	}
	return (f.opsAt(at, opAload, opIfNull, opAload) || f.opsAt(at, opAload, opAload, opInvokeStatic)) &&
		f.code[at].local == note && f.closesTwice(at)
}

// closesTwice tells the compiler's two ways to close, with and without an
// exception in flight, from a block that merely reads the note.
func (f *finder) closesTwice(at int) bool {
	if f.opsAt(at, opAload, opAload, opInvokeStatic, opAload, opThrow) {
		return true // javac 9 and 10 moved both into $closeResource.
	}
	const first, second = 3, 11
	return at+second < len(f.code) && f.code[at+first].IsCall() && alike(&f.code[at+first], &f.code[at+second])
}

// findEclipseResources returns the catch-all handlers that ecj writes for
// try-with-resources. The innermost stores the first exception and closes a
// resource. It lies in one for each resource, which adds its own exception to that.
func (f *finder) findEclipseResources() map[int]bool {
	found := map[int]bool{}
	for _, handler := range f.handlers {
		if !f.opsAt(handler, opAstore, opAload, opIfNonNull, opAload, opAstore, opGoto, opAload, opAload, opIfAcmpeq, opAload, opAload, opInvokeVirtual) ||
			f.code[handler+3].local != f.code[handler].local {
			continue
		}
		found[handler] = true
		first, protected := f.code[handler+1].local, newRanges(f.protects[handler])
		for _, inner := range f.handlers {
			if !f.spend(1) {
				return found
			}
			if protected.Contains(inner) && f.opsAt(inner, opAstore) && f.code[inner].local == first {
				found[inner] = true
			}
		}
	}
	return found
}
