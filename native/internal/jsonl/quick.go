package jsonl

import (
	"reflect"
	"slices"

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

// The keys of a frame, by their place in frameKeys.
const (
	functionKey = iota
	classKey
	methodKey
	descriptorKey
	moduleKey
	fileKey
	lineKey
	pcKey
	addressKey
	offsetKey
	repeatKey
	kindKey
	typeKey
	compiledKey
	inlinedKey
	hiddenKey
	inAppKey
)

var frameKeys = [...]string{
	"function", "class", "method", "descriptor", "module", "file", "line", "pc", "address", "offset", "repeat",
	"kind", "type", "compiled", "inlined", "hidden", "in_app",
}

func (p *parser) frame(f *native.Frame) {
	var seen keySet
	for ok := p.open('{', '}'); ok; ok = p.more('}') {
		key := p.frameKey()
		switch key {
		case functionKey:
			f.Function = p.text()
		case classKey:
			f.Class = p.text()
		case methodKey:
			f.Method = p.text()
		case descriptorKey:
			f.Descriptor = p.text()
		case moduleKey:
			f.Module = p.text()
		case fileKey:
			f.File = p.text()
		case lineKey:
			f.Line = p.count()
		case pcKey:
			f.PC, f.HasPC = p.count(), true
		case addressKey:
			f.Address = p.address()
		case offsetKey:
			f.Offset = p.count()
		case repeatKey:
			f.Repeat = p.count()
			if f.Repeat > maxRepeat {
				p.giveUp()
			}
		case kindKey:
			f.Kind = p.kind()
		case typeKey:
			f.Type = p.frameType()
		case compiledKey:
			f.Compiled = p.flag()
		case inlinedKey:
			f.Inlined = p.flag()
		case hiddenKey:
			f.Hidden = p.flag()
		case inAppKey:
			f.InApp = p.flag()
		default:
			p.giveUp()
		}
		p.once(&seen, uint(key))
	}
	f.CompleteName()
}

// frameKey reads a key and returns its number, or -1. It has a short cut for those that make up most of the input.
func (p *parser) frameKey() int {
	const room = 16
	if len(p.s)-p.at >= room {
		switch s := p.s[p.at : p.at+room]; {
		case s[:11] == `"function":`:
			p.at += 11
			return functionKey
		case s[:7] == `"kind":`:
			p.at += 7
			return kindKey
		case s[:7] == `"file":`:
			p.at += 7
			return fileKey
		case s[:7] == `"line":`:
			p.at += 7
			return lineKey
		case s[:7] == `"type":`:
			p.at += 7
			return typeKey
		case s[:5] == `"pc":`:
			p.at += 5
			return pcKey
		}
	}
	return slices.Index(frameKeys[:], p.key())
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
