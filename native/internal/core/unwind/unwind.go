// Package unwind walks the C frames of an x86-64 core by the rules in .eh_frame.
// It knows no runtime: it stops at a runtime's code, and that runtime's walker
// takes over the registers.
//
//   - unwind.go steps from frame to frame; signal.go finds the fault behind a handler.
//   - records.go finds the record for an address, rules.go runs its program, and
//     expression.go evaluates the expressions in it.
//
// The formats are in DWARF 5, section 6.4, and the LSB's "Exception Frames".
package unwind

import (
	"errors"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/core"
)

// These limits are for a whole core, as a damaged one can give all its threads one endless stack.
const (
	maxSteps  = 1 << 23
	maxFrames = 1 << 20
)

// A walk lists foldAfter frames before it folds recursion, and maxInRow in all. A stack overflow has 100,000 and more.
const (
	foldAfter = 1024
	maxInRow  = 1 << 18
)

// An Unwinder walks the stacks of one core. It is not safe for concurrent use.
type Unwinder struct {
	memory        *core.Memory
	managed       func(core.Address) bool
	sites         core.Sites[site]
	steps, frames int
}

// New returns an unwinder. Managed, which may be nil, says whether an address
// outside the libraries' code is the runtime's.
func New(c *core.Core, managed func(core.Address) bool) *Unwinder {
	return Beside(core.NewMemory(c), managed)
}

// Beside is New for a walker that reads the same stacks through memory.
func Beside(memory *core.Memory, managed func(core.Address) bool) *Unwinder {
	if managed == nil {
		managed = func(core.Address) bool { return false }
	}
	return &Unwinder{memory: memory.Twin(), managed: managed}
}

// A Cursor is the registers of one frame.
type Cursor struct {
	Registers core.Registers
	// Exact says that RIP is where the thread stopped, and no return address.
	Exact bool
}

// At returns a thread's newest frame.
func At(t core.Thread) Cursor { return Cursor{Registers: t.Registers, Exact: true} }

// Resume returns the frame that a call returns to.
func Resume(pc, sp, fp core.Address) Cursor {
	return Cursor{Registers: core.Registers{core.RIP: pc, core.RSP: sp, core.RBP: fp}}
}

// PC returns RIP.
func (c *Cursor) PC() core.Address { return c.Registers[core.RIP] }

// SP returns RSP.
func (c *Cursor) SP() core.Address { return c.Registers[core.RSP] }

// FP returns RBP.
func (c *Cursor) FP() core.Address { return c.Registers[core.RBP] }

// Lookup returns an address in the instruction that the frame is at. A return
// address is past it, and past the function too if the call never returns.
func (c *Cursor) Lookup() core.Address {
	if c.Exact {
		return c.PC()
	}
	return c.PC() - 1
}

// Why is what kept a cursor from moving.
type Why uint8

// The outcomes of a step.
const (
	// Stepped is no stop.
	Stepped Why = iota
	// Managed says that the cursor is in the runtime's code.
	Managed
	// End says that the frame is the thread's first.
	End
	// NoRules says that nothing tells how to leave the frame, which is no sign of damage.
	NoRules
	// Missing says that the stack is not in the file, or is too long.
	Missing
	// Corrupt says that the frame leads to no code or no stack.
	Corrupt
)

// A Stop is the outcome of a step or a walk.
type Stop struct {
	Why Why
	// Reason is set for NoRules, Missing and Corrupt.
	Reason string
}

// Result returns the result of a walk that ends here.
func (s Stop) Result() native.StackWalkResult {
	switch s.Why {
	case NoRules, Missing:
		return native.ResultFrameNotFound
	case Corrupt:
		return native.ResultStackCorrupt
	}
	return native.ResultNone
}

// A place is the kind of memory that an address is in.
type place uint8

const (
	inNoCode place = iota
	inManagedCode
	inNativeCode
)

// A site is what is known of one address.
type site struct {
	place   place
	library *core.Library
	// row is nil if there are no rules, and then noRules says why.
	row     *row
	noRules error
	// frame is made on first use, as names can cost a file. Its offset counts from start.
	frame *native.Frame
	start core.Address
}

func (u *Unwinder) site(c *Cursor) *site { return u.sites.At(c.Lookup(), u.newSite) }

func (u *Unwinder) newSite(at core.Address) *site {
	m := u.memory
	s := &site{place: inNativeCode, library: m.LibraryAt(at)}
	segment, _ := m.SegmentAt(at)
	switch {
	case s.library != nil && s.library.IsCode(at):
		s.row, s.noRules = findRow(m, s.library, at)
		if s.row == nil && u.isSignalReturn(at+1) {
			s.row = contextRow
		}
	case u.managed(at):
		s.place = inManagedCode
	case s.library == nil && m.FileAt(at) != "":
		s.noRules = errors.New("the dump has no ELF header for that file")
	case s.library == nil && segment.Executable:
		s.noRules = errors.New("the code was generated at run time")
	default:
		s.place = inNoCode
	}
	return s
}

// Frame returns the C frame at a cursor.
func (u *Unwinder) Frame(c *Cursor) native.Frame {
	s := u.site(c)
	if s.frame == nil {
		u.name(s, c.Lookup())
	}
	f := *s.frame
	f.Address = c.PC()
	if offset := c.PC() - s.start; s.start != 0 && offset < 1<<31 {
		f.Offset = int(offset)
	}
	return f
}

func (u *Unwinder) name(s *site, at core.Address) {
	if s.library == nil {
		s.frame = new(cframe.New("", u.memory.FileAt(at)))
		return
	}
	symbol, start := s.library.FunctionAt(at)
	if symbol == "" {
		start = s.library.Base
	}
	s.frame, s.start = new(cframe.New(symbol, s.library.Name)), start
	s.frame.Hidden = s.row != nil && s.row.signal
}

// Walk appends the C frames from a cursor on. It leaves the cursor at the
// runtime's frame, or else at the last frame that it appended.
func (u *Unwinder) Walk(frames []native.Frame, c *Cursor) ([]native.Frame, Stop) {
	for first := len(frames); ; {
		switch place := u.site(c).place; {
		case place == inManagedCode, place == inNoCode && !c.Exact:
		case len(frames)-first >= foldAfter && frames[len(frames)-1].Address == c.PC():
			last := &frames[len(frames)-1]
			last.Repeat = max(last.Repeat, 1) + 1
		case u.frames >= maxFrames || len(frames)-first >= maxInRow:
			return frames, Stop{Missing, fmt.Sprintf("the C frames are past the limit of %d in a row, and %d in a dump", maxInRow, maxFrames)}
		default:
			frames = append(frames, u.Frame(c))
			u.frames++
		}
		if stop := u.Step(c); stop.Why != Stepped {
			return frames, stop
		}
	}
}

// Step moves a cursor to the caller's frame, or leaves it and says why not. It
// never moves to a return address that is no code.
func (u *Unwinder) Step(c *Cursor) Stop {
	s := u.site(c)
	r := s.row
	switch {
	case s.place == inManagedCode:
		return Stop{Why: Managed}
	case s.place == inNoCode && !c.Exact:
		return Stop{Corrupt, fmt.Sprintf("the return address %v is not in any code", c.PC())}
	case s.place == inNoCode:
		// A call through a bad pointer has pushed its return address, and done no more.
		r = entryRow
	case r == nil:
		return u.noRules(c, s.noRules)
	}
	if r.outermost {
		return Stop{Why: End}
	}
	u.steps++
	if u.steps > maxSteps {
		return Stop{Missing, fmt.Sprintf("unwinding the dump's C frames took more than %d steps, the limit", maxSteps)}
	}
	caller, err := r.apply(u.memory, &c.Registers)
	if err != nil {
		return u.failed(c, err)
	}
	if !r.signal && u.sinks(c, &caller) {
		return Stop{Corrupt, fmt.Sprintf("the C frame %s puts its caller at %v, which is not above it on the stack", u.describe(c), caller.SP())}
	}
	if !r.signal && u.site(&caller).place == inNoCode {
		return Stop{Corrupt, fmt.Sprintf("the C frame %s returns to %v, which is not in any code", u.describe(c), caller.PC())}
	}
	*c = caller
	return Stop{}
}

// sinks allows a move to another stack, and a newest frame that has popped its return address, as vfork does.
func (u *Unwinder) sinks(c, caller *Cursor) bool {
	if caller.SP() > c.SP() || caller.SP() == c.SP() && c.Exact {
		return false
	}
	stack, mapped := u.memory.SegmentAt(c.SP())
	return !mapped || caller.SP() >= stack.Start
}

func (u *Unwinder) failed(c *Cursor, err error) Stop {
	if _, isRead := errors.AsType[*core.ReadError](err); !isRead {
		return u.noRules(c, err)
	}
	stop := Stop{Corrupt, fmt.Sprintf("the caller of the C frame %s cannot be read: %v", u.describe(c), err)}
	if core.IsMissing(err) {
		stop.Why = Missing
	}
	return stop
}

func (u *Unwinder) noRules(c *Cursor, cause error) Stop {
	return Stop{NoRules, fmt.Sprintf("the C frames end %s: %v", u.describe(c), cause)}
}

func (u *Unwinder) describe(c *Cursor) string {
	switch f := u.Frame(c); {
	case f.Function != "":
		return "in " + f.Function
	case f.Offset != 0:
		return fmt.Sprintf("at %s+%#x", f.Module, f.Offset)
	case f.Module != "":
		return fmt.Sprintf("at %v in %s", f.Address, f.Module)
	}
	return "at " + c.PC().String()
}
