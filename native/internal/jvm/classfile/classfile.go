// Package classfile reads the parts of a Java class file that place a frame:
// methods with their code, exception tables and line tables.
package classfile

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/bytecode"
	"github.com/triage/triage/native/internal/text"
)

const magic = "\xca\xfe\xba\xbe"

// A Class is a parsed class file. It shares the memory that it was parsed from.
type Class struct {
	// Name is written with slashes.
	Name       string
	SourceFile string
	SourceMap  SourceMap
	Methods    []Method
	pool       []constant
}

// A Method is a method of a class. An abstract or native one has no code.
type Method struct {
	Name, Descriptor string
	Native           bool
	Code             []byte
	Handlers         []bytecode.Handler
	// Lines is in the file's order, which need not be that of the code.
	Lines []native.LineEntry
}

// A constant is an entry of the constant pool: a text, or up to two references to others.
type constant struct {
	tag           byte
	text          string
	first, second int
}

const (
	tagUTF8            = 1
	tagInteger         = 3
	tagFloat           = 4
	tagLong            = 5
	tagDouble          = 6
	tagClass           = 7
	tagString          = 8
	tagField           = 9
	tagMethod          = 10
	tagInterfaceMethod = 11
	tagNameAndType     = 12
	tagMethodHandle    = 15
	tagMethodType      = 16
	tagDynamic         = 17
	tagInvokeDynamic   = 18
	tagModule          = 19
	tagPackage         = 20

	accNative = 0x100
	// maxCode is the format's own limit on a method's code.
	maxCode = 1<<16 - 1
)

func (c *Class) constant(index int) constant {
	if index < 0 || index >= len(c.pool) {
		return constant{}
	}
	return c.pool[index]
}

// CalledName returns the name of the method that a call's operand refers to, or "".
func (c *Class) CalledName(operand int) string {
	return c.constant(c.constant(c.constant(operand).second).first).text
}

// Parse reads a class file of any version. An error names the offset of the damage.
func Parse(data []byte) (*Class, error) {
	p := parser{data: data, end: len(data)}
	if string(p.take(len(magic))) != magic {
		return nil, errors.New("not a class file")
	}
	p.take(4) // The version.
	p.constants()
	p.take(2) // The access flags.
	c := &p.class
	c.Name = p.text(c.constant(p.u16()).first)
	p.take(2) // The superclass.
	p.take(2 * p.u16())
	p.repeat(func() {
		p.take(6) // A field's flags, name and type.
		p.attributes(func(string) {})
	})
	p.repeat(p.method)
	p.attributes(func(name string) {
		switch name {
		case "SourceFile":
			c.SourceFile = p.text(p.u16())
		case "SourceDebugExtension":
			c.SourceMap = parseSourceMap(text.ModifiedUTF8(p.take(p.end - p.at)))
		}
	})
	if p.err != nil {
		return nil, p.err
	}
	return c, nil
}

// A parser keeps its first error, and from then on reads zeros.
type parser struct {
	data []byte
	// end is the end of the file, or of the attribute that is being read.
	at, end int
	err     error
	class   Class
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("damaged at byte %d: %s", p.at, fmt.Sprintf(format, args...))
	}
}

func (p *parser) take(n int) []byte {
	if n < 0 || n > p.end-p.at {
		p.fail("%d bytes are needed, and %d left", n, p.end-p.at)
	}
	if p.err != nil {
		return nil
	}
	p.at += n
	return p.data[p.at-n : p.at]
}

func (p *parser) number(size int) int {
	var word [4]byte
	copy(word[len(word)-size:], p.take(size))
	return int(binary.BigEndian.Uint32(word[:]))
}

func (p *parser) u16() int { return p.number(2) }

// repeat reads a count, and then that many items.
func (p *parser) repeat(item func()) {
	for n := p.u16(); n > 0 && p.err == nil; n-- {
		item()
	}
}

func (p *parser) text(index int) string {
	c := p.class.constant(index)
	if c.tag != tagUTF8 {
		p.fail("constant %d is no text", index)
	}
	return c.text
}

func (p *parser) constants() {
	pool := []constant{{}}
	for count := p.u16(); len(pool) < count && p.err == nil; {
		c := constant{tag: byte(p.number(1))}
		switch c.tag {
		case tagUTF8:
			c.text = text.ModifiedUTF8(p.take(p.u16()))
		case tagClass, tagString, tagMethodType, tagModule, tagPackage:
			c.first = p.u16()
		case tagField, tagMethod, tagInterfaceMethod, tagNameAndType, tagDynamic, tagInvokeDynamic:
			c.first, c.second = p.u16(), p.u16()
		case tagMethodHandle:
			p.take(3)
		case tagInteger, tagFloat:
			p.take(4)
		case tagLong, tagDouble:
			p.take(8)
			pool = append(pool, c) // These take two places.
		default:
			p.fail("no constant has the tag %d", c.tag)
		}
		pool = append(pool, c)
	}
	p.class.pool = pool
}

// attributes offers each attribute to read, which can neither pass its end nor need reach it.
func (p *parser) attributes(read func(name string)) {
	p.repeat(func() {
		name := p.text(p.u16())
		body := p.take(p.number(4))
		if p.err == nil {
			outerEnd, end := p.end, p.at
			p.at, p.end = end-len(body), end
			read(name)
			p.at, p.end = end, outerEnd
		}
	})
}

func (p *parser) method() {
	m := Method{Native: p.u16()&accNative != 0, Name: p.text(p.u16()), Descriptor: p.text(p.u16())}
	p.attributes(func(name string) {
		if name == "Code" {
			p.code(&m)
		}
	})
	p.class.Methods = append(p.class.Methods, m)
}

func (p *parser) code(m *Method) {
	p.take(4) // The sizes of the stack and of the locals.
	m.Code = p.take(p.number(4))
	if len(m.Code) > maxCode {
		p.fail("a method has %d bytes of code", len(m.Code))
	}
	p.repeat(func() {
		m.Handlers = append(m.Handlers, bytecode.Handler{Start: p.u16(), End: p.u16(), Target: p.u16(), CatchAll: p.u16() == 0})
	})
	p.attributes(func(name string) {
		if name == "LineNumberTable" {
			p.repeat(func() { m.Lines = append(m.Lines, native.LineEntry{PC: p.u16(), Line: p.u16()}) })
		}
	})
}
