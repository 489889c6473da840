package testresult

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/text"
)

// A notice is a dump that only a Merger sees: what a runner's summary says.
type notice string

const (
	// listedNotice is a failed test that may have been told of in full above.
	listedNotice notice = "listed"
	// flakyNotice is a test that passed when it was run again.
	flakyNotice notice = "flaky"
	// endNotice is the last line of a run.
	endNotice notice = "end"

	noticeAttr, countAttr = "test_notice", "failed_tests"
)

func noticeOf(d *native.Dump) notice { return notice(d.Attrs[noticeAttr]) }

func (f *failure) notice(kind notice) *native.Dump {
	d, _ := f.read(func(string) []text.Found { return nil })
	assemble.Attr(d, noticeAttr, string(kind))
	return d
}

// summary returns the notice of a run in which at least that many tests failed.
func summary(r report, line string, failed int) *native.Dump {
	d := (&failure{report: r, message: line}).notice(endNotice)
	assemble.Attr(d, countAttr, strconv.Itoa(failed))
	return d
}

const (
	// maxHeld is how many dumps wait for a run's summary.
	maxHeld = 5000
	// maxCompared is how many earlier tests of its name one is compared with.
	maxCompared = 200
)

// A Merger makes one dump of each failed test on a console. From the first such test on,
// it holds all that is found in an input, in order, until the runner has summed up.
type Merger struct {
	// Found gets the result.
	Found func(text.Found)

	held, listed []text.Found
	// byName has the places in held of each test's dumps.
	byName map[string][]int
	// told has the tests of the whole input, and inRun counts those since the last summary.
	told  map[string]bool
	inRun int
	// counted adds up the failures that the summaries of each wording claim, and shown those that each kind of report gave.
	counted, shown map[string]int
	unnamed        int
}

// Add takes the next thing that was found in the input.
func (m *Merger) Add(f text.Found) {
	if m.told == nil && f.Dump != nil && f.Dump.Test.Name != "" {
		m.told, m.counted, m.shown = map[string]bool{}, map[string]int{}, map[string]int{}
	}
	// A dump that has a source was written by triage, and has been merged before.
	isFromRunner := f.Dump != nil && f.Dump.Attrs["test_report"] != "" && f.Dump.Source == ""
	switch d := f.Dump; {
	case !isFromRunner && len(m.held) == 0:
		m.Found(f)
	case !isFromRunner:
		m.held = append(m.held, f)
	case noticeOf(d) == listedNotice:
		m.listed = append(m.listed, f)
	case noticeOf(d) == flakyNotice:
		m.excuse(d.Test)
	case noticeOf(d) == endNotice:
		m.endRun(f)
	default:
		m.addTest(f)
	}
	if len(m.held) >= maxHeld {
		m.release()
	}
}

// Flush is called at the end of the input.
func (m *Merger) Flush() {
	m.addListed(len(m.listed))
	m.release()
}

func (m *Merger) release() {
	for _, f := range m.held {
		if f.Dump != nil || f.Err != nil || f.Unread {
			m.Found(f)
		}
	}
	m.held, m.byName = nil, nil
}

// key is what all of a runner's ways to name a test have in common.
func key(t native.TestCase) string {
	return t.Suite[strings.LastIndexByte(t.Suite, '.')+1:] + " " + strings.TrimSuffix(t.Name, "()")
}

func (m *Merger) addTest(f text.Found) {
	d, name := f.Dump, f.Dump.Test.Name
	m.shown[d.Attrs["test_report"]]++
	sameName := m.byName[name]
	// These tell of each failure once, and leave a test's arguments out of its name.
	if r := report(d.Attrs["test_report"]); r == junitConsole || r == testNGConsole {
		sameName = nil
	}
	for _, i := range sameName[max(0, len(sameName)-maxCompared):] {
		earlier := m.held[i].Dump
		switch {
		case earlier == nil || !isSameSuite(earlier.Test, d.Test):
		case isBare(earlier):
			m.held[i] = text.Found{}
			m.inRun--
		case isBare(d) || isSameTrace(earlier, d) || earlier.Format == native.FormatTestResult && earlier.Walks[0].Exception == d.Walks[0].Exception:
			return
		}
	}
	if m.byName == nil {
		m.byName = map[string][]int{}
	}
	m.byName[name] = append(m.byName[name], len(m.held))
	m.held, m.told[key(d.Test)] = append(m.held, f), true
	m.inRun++
}

func isSameSuite(a, b native.TestCase) bool {
	return a.Suite == "" || b.Suite == "" || a.Suite == b.Suite || strings.HasSuffix(a.Suite, "."+b.Suite) || strings.HasSuffix(b.Suite, "."+a.Suite)
}

// isBare reports whether a dump has only the name of its test, as xUnit's first line has.
func isBare(d *native.Dump) bool {
	return d.Format == native.FormatTestResult && d.Walks[0].Exception == native.Exception{}
}

func (m *Merger) excuse(test native.TestCase) {
	isExcused := false
	for _, i := range m.byName[test.Name] {
		if d := m.held[i].Dump; d != nil && isSameSuite(d.Test, test) {
			m.held[i], isExcused = text.Found{}, true
			m.shown[d.Attrs["test_report"]]--
		}
	}
	if isExcused {
		m.inRun--
	}
}

// addListed adds up to n of the summary's tests. It names them by where they failed, so a name
// that was not told of above may still be a test that was.
func (m *Merger) addListed(n int) {
	for _, f := range m.listed {
		if n > 0 && !m.told[key(f.Dump.Test)] {
			delete(f.Dump.Attrs, noticeAttr)
			m.addTest(f)
			n--
		}
	}
	m.listed = nil
}

func (m *Merger) endRun(f text.Found) {
	failed := text.LeadingNumber(f.Dump.Attrs[countAttr])
	m.addListed(failed - m.inRun)
	if missing := m.missing(f.Dump, failed); missing > 0 {
		m.unnamed += missing
		delete(f.Dump.Attrs, noticeAttr)
		f.Dump.Attrs[countAttr] = strconv.Itoa(missing)
		m.held = append(m.held, f)
	}
	m.inRun = 0
	// Projects run side by side, so the rest of a bare test may come after another's summary.
	if !slices.ContainsFunc(m.held, func(f text.Found) bool { return f.Dump != nil && isBare(f.Dump) }) {
		m.release()
	}
}

// missing returns how many failures a summary counts that were not read, so that a known one cannot hide them.
// A runner may sum up in several wordings, and show each test in several ways.
func (m *Merger) missing(summary *native.Dump, failed int) int {
	words := summary.Attrs["test_report"] + summary.Message[:strings.IndexAny(summary.Message+"0", "0123456789")]
	m.counted[words] += failed
	most := 0
	for _, shown := range m.shown {
		most = max(most, shown)
	}
	return m.counted[words] - most - m.unnamed
}

// ExcuseFlakes drops the tests that passed on a retry. Surefire's text file for a class does not
// say which did, so open is asked for the XML file beside it, if such a test is held.
func (m *Merger) ExcuseFlakes(open func() (io.ReadCloser, error)) {
	if m.shown[string(surefireText)] == 0 {
		return
	}
	r, err := open()
	if err != nil {
		return // The failures stand.
	}
	defer r.Close()
	d := newDocument(r, func(string) []text.Found { return nil }, func(text.Found) error { return nil })
	if d.read() != nil {
		return
	}
	for _, test := range d.flaky {
		if !d.failed[test.Name] {
			m.excuse(test)
		}
	}
}
