package symbols

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/classfile"
	"github.com/triage/triage/native/internal/platform"
)

// A class is one build of a class.
type class struct {
	origin
	file    *classfile.Class
	methods map[string][]*method
}

func newClass(o origin, file *classfile.Class) *class {
	c := &class{origin: o, file: file, methods: map[string][]*method{}}
	for i := range file.Methods {
		m := &file.Methods[i]
		c.methods[m.Name] = append(c.methods[m.Name], &method{m, sync.OnceValue(func() *body { return newBody(m) })})
	}
	return c
}

// A site is all that a dump says about where a frame stands.
type site struct {
	method, descriptor, file string
	line                     int
	// pc is -1 where unknown.
	pc     int
	native bool
	// callee is the name of the method that the frame was calling, or "".
	callee string
}

func siteOf(class string, f, callee *native.Frame) site {
	s := site{
		method: cmp.Or(f.Method, strings.TrimPrefix(f.Function, class+".")), file: f.File, pc: -1,
		// jdmpview lets lines grow past the 16 bits that they have.
		line:   f.Line & 0xFFFF,
		native: f.Type == native.FrameTransitionToUnmanaged,
	}
	if strings.HasPrefix(f.Descriptor, "(") {
		s.descriptor = f.Descriptor
	}
	if f.HasPC {
		s.pc = f.PC
	}
	if callee != nil {
		s.callee = cmp.Or(callee.Method, callee.Function[strings.LastIndexByte(callee.Function, '.')+1:])
	}
	return s
}

// A placement is what a class adds to a frame. Its zero value adds nothing.
type placement struct {
	file            string
	line            int
	finally, native bool
	// unsure says that the search for the method's finally blocks gave up.
	unsure bool
	// mapped says that file and line come from the source map, and replace the frame's.
	mapped bool
}

// agreed keeps what both say.
func (p placement) agreed(other placement) placement {
	if p.file != other.file {
		p.file = ""
	}
	if p.line != other.line {
		p.line = 0
	}
	p.finally, p.native = p.finally && other.finally, p.native && other.native
	p.unsure, p.mapped = p.unsure || other.unsure, p.mapped && other.mapped && p.file != "" && p.line != 0
	return p
}

func (p placement) applyTo(f *native.Frame) {
	f.File, f.Line = cmp.Or(f.File, p.file), cmp.Or(f.Line, p.line)
	if p.mapped {
		f.File, f.Line = p.file, p.line
	}
	if p.finally {
		f.Type = native.FrameFinally
	} else if p.native {
		f.Type, f.HasPC = native.FrameTransitionToUnmanaged, false
	}
}

// place finds the site in the class, or says why it is not there. Overloads
// that the site does not tell apart give what they agree on.
func (c *class) place(s site) (placement, error) {
	if s.file != "" && c.file.SourceFile != "" && platform.BaseName(s.file) != platform.BaseName(c.file.SourceFile) {
		// A frame that has been through here before can name an inline function's file.
		if c.file.SourceMap.Names(s.file) {
			return placement{}, nil
		}
		return placement{}, fmt.Errorf("it was compiled from %s, not from %s", c.file.SourceFile, s.file)
	}
	var result placement
	named, found := false, false
	for _, m := range c.methods[s.method] {
		if s.descriptor != "" && s.descriptor != m.Descriptor {
			continue
		}
		named = true
		if p, ok := m.place(s, c.file); ok && found {
			result = result.agreed(p)
		} else if ok {
			result, found = p, true
		}
	}
	switch {
	case found:
		result.file = c.file.SourceFile
		own := cmp.Or(result.line, s.line)
		if file, line, found := c.file.SourceMap.Written(own); found && (line != own || file != result.file) {
			result.file, result.line, result.mapped = file, line, true
		}
		return result, nil
	case !named:
		return result, fmt.Errorf("it has no method %s%s", s.method, s.descriptor)
	case s.pc < 0:
		return result, fmt.Errorf("its method %s has no line %d", s.method, s.line)
	case s.line == 0:
		return result, fmt.Errorf("its method %s has no instruction at offset %d", s.method, s.pc)
	}
	return result, fmt.Errorf("its method %s has no instruction at offset %d on line %d", s.method, s.pc, s.line)
}

// classFrames are a class's frames in one dump, with the builds that they may have run.
type classFrames struct {
	builds []*class
	frames map[site][]*native.Frame
}

// apply gives the frames what all the fitting builds agree on. If none fits, it
// warns with the reason for each.
func (u *classFrames) apply(release int, warn func(source string, err error)) {
	var agreed map[site]placement
	misfits := map[string]error{}
	for _, c := range loadable(u.builds, release) {
		placements, err := u.placeAll(c)
		if err != nil {
			misfits[c.source] = fmt.Errorf("not used, as it is not the build that ran: %w", err)
			continue
		}
		for s, p := range placements {
			if p.unsure {
				warn(c.source, fmt.Errorf("the finally blocks of its method %s are too intricate to find them all", s.method))
			}
		}
		for s, p := range agreed {
			placements[s] = p.agreed(placements[s])
		}
		agreed = placements
	}
	if agreed == nil {
		for source, err := range misfits {
			warn(source, err)
		}
	}
	for s, p := range agreed {
		for _, f := range u.frames[s] {
			p.applyTo(f)
		}
	}
}

// placeAll returns the least of the errors, so that the order of the map makes no difference.
func (u *classFrames) placeAll(c *class) (map[site]placement, error) {
	placements := make(map[site]placement, len(u.frames))
	var least error
	for s := range u.frames {
		p, err := c.place(s)
		if err != nil && (least == nil || err.Error() < least.Error()) {
			least = err
		}
		placements[s] = p
	}
	return placements, least
}
