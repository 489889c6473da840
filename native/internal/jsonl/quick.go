package jsonl

import (
	"reflect"

	"github.com/triage/triage/native"
)

// A parser decodes the records that programs write, several times faster than
// the general decoder, and gives up on the rest. The frames of one record share
// one array, and their strings one copy of its text.
//
// Frames are most of the input, so their keys are spelt out. All other keys come
// from the model's struct tags.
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
	dump, walk := newObject(reflect.ValueOf(&r.dump).Elem()), newObject(reflect.ValueOf(&r.bare[0]).Elem())
	for ok := p.open('{', '}'); ok; ok = p.more('}') {
		switch key := p.key(); {
		case p.member(&walk, key):
			r.isBare = true
		case p.member(&dump, key):
			r.hasWalks = r.hasWalks || key == "walks"
		default:
			p.giveUp()
		}
	}
	p.peek()
	return r, !p.gaveUp && p.at == len(p.s)
}

// An object is a struct of the model that is being filled.
type object struct {
	reflect.Value
	fieldOfKey map[string]int
	seen       keySet
}

func newObject(v reflect.Value) object {
	return object{Value: v, fieldOfKey: keysOfStructs()[v.Type()].index}
}

// member reads the key's value, if it is a key of the object.
func (p *parser) member(o *object, key string) bool {
	i, ok := o.fieldOfKey[key]
	if ok {
		p.once(&o.seen, uint(i))
		p.value(o.Field(i))
	}
	return ok
}

func (p *parser) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(p.ownText())
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(p.count()))
	case reflect.Float64:
		v.SetFloat(p.decimal())
	case reflect.Bool:
		v.SetBool(p.flag())
	case reflect.Struct:
		o := newObject(v)
		for ok := p.open('{', '}'); ok; ok = p.more('}') {
			if !p.member(&o, p.key()) {
				p.giveUp()
			}
		}
	default:
		switch into := v.Addr().Interface().(type) {
		case *[]native.Frame:
			*into = p.frames()
		case *native.StackWalkResult:
			*into = p.result()
		case *[]string:
			*into = p.textList()
		case *map[string]string:
			*into = p.textMap()
		default:
			p.list(v)
		}
	}
}

func (p *parser) list(v reflect.Value) {
	for ok := p.open('[', ']'); ok; ok = p.more(']') {
		n := v.Len()
		v.Grow(1)
		v.SetLen(n + 1)
		p.value(v.Index(n))
	}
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

// frame numbers each key, by which a second occurrence is noticed.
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
			if f.Repeat > maxRepeat {
				p.giveUp()
			}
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
	f.CompleteName()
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
