package jsonl

import "github.com/triage/triage/native"

// A parser decodes the records that programs write, several times faster than
// the general decoder, and gives up on the rest. The frames of one record share
// one array, and their strings one copy of its text.
//
// Each key has a number n within its object, by which a second occurrence is noticed.
type parser struct {
	tokens
	allFrames []native.Frame
}

// decodeQuickly decodes data, which holds at most that many objects, or reports
// that it cannot.
func decodeQuickly(data []byte, objects int) (*record, bool) {
	const shortestFrame = len(`{"function":"a.b"},`)
	p := parser{tokens{s: string(data)}, make([]native.Frame, 0, min(max(objects-1, 0), len(data)/shortestFrame))}
	r := new(record)
	var dumpKeys, walkKeys keySet
	for ok := p.open('{', '}'); ok; ok = p.more('}') {
		if key := p.key(); p.walkMember(&r.bare[0], key, &walkKeys) {
			r.isBare = true
		} else {
			p.dumpMember(r, key, &dumpKeys)
		}
	}
	p.peek()
	return r, !p.gaveUp && p.at == len(p.s)
}

func (p *parser) dumpMember(r *record, key string, seen *keySet) {
	var n uint
	switch d := &r.dump; key {
	case "schema":
		d.Schema, n = p.count(), 0
	case "source":
		d.Source, n = p.ownText(), 1
	case "line":
		d.Line, n = p.count(), 2
	case "format":
		d.Format, n = native.Format(p.ownText()), 3
	case "runtime":
		d.Runtime, n = native.Runtime(p.ownText()), 4
	case "version":
		d.Version, n = p.ownText(), 5
	case "os":
		d.OS, n = p.ownText(), 6
	case "arch":
		d.Arch, n = p.ownText(), 7
	case "pid":
		d.PID, n = p.count(), 8
	case "time":
		d.Time, n = p.ownText(), 9
	case "event":
		d.Event, n = native.Event(p.ownText()), 10
	case "message":
		d.Message, n = p.ownText(), 11
	case "symptom":
		d.Symptom, n = native.Symptom(p.ownText()), 12
	case "assertion":
		d.Assertion, n = p.ownText(), 13
	case "signal":
		d.Signal, n = p.ownText(), 14
	case "signal_code":
		d.SignalCode, n = p.ownText(), 15
	case "fault_address":
		d.FaultAddress, n = p.ownText(), 16
	case "module":
		d.Module, n = p.ownText(), 17
	case "vm_state":
		d.VMState, n = p.ownText(), 18
	case "vm_component":
		d.VMComponent, n = p.ownText(), 19
	case "vm_phase":
		d.VMPhase, n = p.ownText(), 20
	case "compiling":
		d.Compiling, n = p.ownText(), 21
	case "compiled_method":
		d.CompiledMethod, n = p.ownText(), 22
	case "files":
		d.Files, n = p.textList(), 23
	case "truncated":
		d.Truncated, n = p.flag(), 24
	case "problems":
		d.Problems, n = p.textList(), 25
	case "attrs":
		d.Attrs, n = p.textMap(), 26
	case "walks":
		d.Walks, r.hasWalks, n = p.walks(), true, 27
	default:
		p.giveUp()
	}
	p.once(seen, n)
}

func (p *parser) walks() (walks []native.Walk) {
	for ok := p.open('[', ']'); ok; ok = p.more(']') {
		walks = append(walks, native.Walk{})
		var seen keySet
		for ok := p.open('{', '}'); ok; ok = p.more('}') {
			if !p.walkMember(&walks[len(walks)-1], p.key(), &seen) {
				p.giveUp()
			}
		}
	}
	return walks
}

// walkMember reads the key's value, if it is a key of a walk.
func (p *parser) walkMember(w *native.Walk, key string, seen *keySet) bool {
	var n uint
	switch key {
	case "thread":
		w.Thread, n = p.ownText(), 0
	case "id":
		w.ID, n = p.ownText(), 1
	case "os_id":
		w.OSID, n = p.count(), 2
	case "state":
		w.State, n = p.ownText(), 3
	case "virtual":
		w.Virtual, n = p.flag(), 4
	case "cpu_ms":
		w.CPUMillis, n = p.decimal(), 5
	case "failing":
		w.Failing, n = p.flag(), 6
	case "result":
		w.Result, n = p.result(), 7
	case "result_source":
		w.ResultSource, n = native.ResultSource(p.ownText()), 8
	case "reason":
		w.Reason, n = p.ownText(), 9
	case "lock":
		w.Lock, n = p.ownText(), 10
	case "blocked_by":
		w.BlockedBy, n = p.ownText(), 11
	case "deadlocked":
		w.Deadlocked, n = p.flag(), 12
	case "exception":
		w.Exception, n = p.exception(), 13
	case "causes":
		w.Causes, n = p.causes(), 14
	case "suppressed":
		w.Suppressed, n = p.causes(), 15
	case "signature":
		_, n = p.text(), 16
	case "fingerprint":
		_, n = p.text(), 17
	case "frames":
		w.Frames, n = p.frames(), 18
	default:
		return false
	}
	p.once(seen, n)
	return true
}

func (p *parser) exception() native.Exception {
	c := p.cause(false)
	return native.Exception{Type: c.Type, Message: c.Message}
}

func (p *parser) causes() (causes []native.Cause) {
	for ok := p.open('[', ']'); ok; ok = p.more(']') {
		causes = append(causes, p.cause(true))
	}
	return causes
}

func (p *parser) cause(withFrames bool) (c native.Cause) {
	var seen keySet
	for ok := p.open('{', '}'); ok; ok = p.more('}') {
		var n uint
		switch key := p.key(); {
		case key == "type":
			c.Type, n = p.ownText(), 0
		case key == "message":
			c.Message, n = p.ownText(), 1
		case key == "frames" && withFrames:
			c.Frames, n = p.frames(), 2
		default:
			p.giveUp()
		}
		p.once(&seen, n)
	}
	return c
}

func (p *parser) frames() []native.Frame {
	first := len(p.allFrames)
	for ok := p.open('[', ']'); ok; ok = p.more(']') {
		if n := len(p.allFrames); n < cap(p.allFrames) {
			p.allFrames = p.allFrames[:n+1] // already zero
		} else {
			p.allFrames = append(p.allFrames, native.Frame{})
		}
		p.frame(&p.allFrames[len(p.allFrames)-1])
	}
	if end := len(p.allFrames); end > first {
		return p.allFrames[first:end:end]
	}
	return nil
}

func (p *parser) frame(f *native.Frame) {
	var seen keySet
	for ok := p.open('{', '}'); ok; ok = p.more('}') {
		var n uint
		switch p.frameKey() {
		case "function":
			f.Function, n = p.text(), 0
		case "class":
			f.Class, n = p.text(), 1
		case "method":
			f.Method, n = p.text(), 2
		case "descriptor":
			f.Descriptor, n = p.text(), 3
		case "module":
			f.Module, n = p.text(), 4
		case "file":
			f.File, n = p.text(), 5
		case "line":
			f.Line, n = p.count(), 6
		case "pc":
			f.PC, f.HasPC, n = p.count(), true, 7
		case "address":
			f.Address, n = p.address(), 8
		case "offset":
			f.Offset, n = p.count(), 9
		case "repeat":
			f.Repeat, n = p.count(), 10
		case "kind":
			f.Kind, n = p.kind(), 11
		case "type":
			f.Type, n = p.frameType(), 12
		case "compiled":
			f.Compiled, n = p.flag(), 13
		case "inlined":
			f.Inlined, n = p.flag(), 14
		case "hidden":
			f.Hidden, n = p.flag(), 15
		case "in_app":
			f.InApp, n = p.flag(), 16
		default:
			p.giveUp()
		}
		p.once(&seen, n)
	}
	nameFrame(f)
}

// frameKey is key, with a short cut for the keys that make up most of the input.
func (p *parser) frameKey() (key string) {
	const room = 16
	if len(p.s)-p.at < room {
		return p.key()
	}
	switch s := p.s[p.at : p.at+room]; {
	case s[:11] == `"function":`:
		key = "function"
	case s[:7] == `"kind":`:
		key = "kind"
	case s[:7] == `"file":`:
		key = "file"
	case s[:7] == `"line":`:
		key = "line"
	case s[:7] == `"type":`:
		key = "type"
	case s[:5] == `"pc":`:
		key = "pc"
	default:
		return p.key()
	}
	p.at += len(key) + len(`"":`)
	return key
}

func (p *parser) result() native.StackWalkResult {
	result, err := native.ResultValueOf(p.text())
	p.check(err)
	return result
}

func (p *parser) frameType() native.CLRDataDetailedFrameType {
	const usual = `"UNRECOGNIZED"`
	if rest := p.s[p.at:]; len(rest) >= len(usual) && rest[:len(usual)] == usual {
		p.at += len(usual)
		return native.FrameUnrecognized
	}
	frameType, err := native.FrameTypeValueOf(p.text())
	p.check(err)
	return frameType
}

func (p *parser) kind() (kind native.FrameKind) {
	const usual = `"managed"`
	if rest := p.s[p.at:]; len(rest) >= len(usual) && rest[:len(usual)] == usual {
		p.at += len(usual)
		return native.KindManaged
	}
	p.check(kind.UnmarshalText([]byte(p.text())))
	return kind
}

func (p *parser) address() (address native.Address) {
	p.check(address.UnmarshalText([]byte(p.text())))
	return address
}
