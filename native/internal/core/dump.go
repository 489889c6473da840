package core

import (
	"fmt"
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
)

// maxProblems is how many of a core's problems are listed. The rest are counted.
const maxProblems = 50

// NewDump returns a snapshot with what the notes say of the process.
func (c *Core) NewDump(format native.Format, runtime native.Runtime) *native.Dump {
	d := &native.Dump{Format: format, Runtime: runtime, Event: native.EventSnapshot, OS: "linux", Arch: c.Arch, PID: c.PID}
	for _, l := range c.Libraries() {
		// The vDSO is no file.
		if c.FileAt(l.Base) != "" {
			d.Libraries = append(d.Libraries, l.Path)
		}
	}
	return d
}

// LostWalk returns the walk that stands in for threads that cannot be read.
func LostWalk(reason string, failing bool) native.Walk {
	return native.Walk{Failing: failing, Result: native.ResultFrameNotFound, ResultSource: native.SourceWalked, Reason: reason}
}

// Problem records, once, something that could not be read. [Readers.Read] lists these after the dump's own.
func (c *Core) Problem(format string, args ...any) {
	switch text := fmt.Sprintf(format, args...); {
	case slices.Contains(c.problems, text):
	case len(c.problems) < maxProblems:
		c.problems = append(c.problems, text)
	default:
		c.unlisted++
	}
}

// Report turns a failed read since the last check into a problem, and reports
// whether all went well. What names the thing that was being read.
func (m *Memory) Report(what string) bool {
	err := m.TakeError()
	if err != nil {
		m.Problem("%s cannot be read: %v", what, err)
	}
	return err == nil
}

func (c *Core) addProblems(d *native.Dump) {
	if c.Truncated() {
		d.Truncated = true
		cut := fmt.Sprintf("the dump is cut short: it has %d of its %d bytes; check ulimit -c, the free disk space and the copy", c.Size, c.FullSize)
		d.Problems = slices.Insert(d.Problems, 0, cut)
	}
	for _, problem := range c.problems {
		assemble.Problem(d, problem)
	}
	if c.unlisted > 0 {
		d.Problems = append(d.Problems, fmt.Sprintf("and %d more problems", c.unlisted))
	}
}
