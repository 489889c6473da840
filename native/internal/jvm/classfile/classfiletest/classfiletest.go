// Package classfiletest writes class files for tests. It shares no code with the parser.
package classfiletest

import "encoding/binary"

// A Builder collects a class's constants and methods.
type Builder struct {
	// SourceMap is the text of the attribute SourceDebugExtension.
	SourceMap string

	name, sourceFile string
	pool, methods    []byte
	constants, count int
}

// A Method is a method to write. One without code is native.
type Method struct {
	Name, Descriptor string
	Code             []byte
	// CatchAll holds start, end and target; Lines holds pc and line.
	CatchAll [][3]int
	Lines    [][2]int
}

// New starts a class, whose name has slashes.
func New(name, sourceFile string) *Builder {
	// A long comes first, as it takes two places in the pool.
	return &Builder{name: name, sourceFile: sourceFile, pool: []byte{5, 0, 0, 0, 0, 0, 0, 0, 1}, constants: 2}
}

func words(dst []byte, values ...int) []byte {
	for _, v := range values {
		dst = binary.BigEndian.AppendUint16(dst, uint16(v))
	}
	return dst
}

func sized(dst, body []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(body))), body...)
}

func (b *Builder) constant(tag byte, values ...int) int {
	b.pool = words(append(b.pool, tag), values...)
	b.constants++
	return b.constants
}

func (b *Builder) text(s string) int {
	index := b.constant(1, len(s))
	b.pool = append(b.pool, s...)
	return index
}

// Call returns an invokestatic of the class's method of that name.
func (b *Builder) Call(name string) []byte {
	class := b.constant(7, b.text(b.name))
	return words([]byte{184}, b.constant(10, class, b.constant(12, b.text(name), b.text("()V"))))
}

// Add adds a method.
func (b *Builder) Add(m Method) *Builder {
	b.count++
	if m.Code == nil {
		b.methods = words(b.methods, 0x108, b.text(m.Name), b.text(m.Descriptor), 0)
		return b
	}
	code := words(sized(words(nil, 4, 4), m.Code), len(m.CatchAll))
	for _, h := range m.CatchAll {
		code = words(code, h[0], h[1], h[2], 0)
	}
	lines := words(nil, len(m.Lines))
	for _, l := range m.Lines {
		lines = words(lines, l[0], l[1])
	}
	code = sized(words(code, 1, b.text("LineNumberTable")), lines)
	b.methods = sized(words(b.methods, 0x8, b.text(m.Name), b.text(m.Descriptor), 1, b.text("Code")), code)
	return b
}

// Bytes returns the class file.
func (b *Builder) Bytes() []byte {
	// The flags, this class, no superclass, no interfaces, and one field.
	body := words(nil, 0x21, b.constant(7, b.text(b.name)), 0, 0, 1, 0x8, b.text("n"), b.text("I"), 0, b.count)
	body = append(body, b.methods...)
	body = sized(words(body, 2, b.text("SourceFile")), words(nil, b.text(b.sourceFile)))
	body = sized(words(body, b.text("SourceDebugExtension")), []byte(b.SourceMap))
	head := words(nil, 0xCAFE, 0xBABE, 0, 61, b.constants+1)
	return append(append(head, b.pool...), body...)
}
