package testresult

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native/internal/text"
)

// documentStart matches a declaration, or the first tag of a format that may come without one.
var documentStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\A(?:<!--.*?-->\s*|<!DOCTYPE [^>]*>\s*)*<(?:\?xml[\s-]|(?:\w+:)?(?:` +
		`testsuites?|testcase|testng-results|TestRun|test-run|test-results|test-suite|assemblies|assembly|[Ee]vents?|log|record)(?:[\s>/]|\z))`)
})

// IsXML reports whether an input that starts with head is an XML document, or a log of XML records.
func IsXML(head []byte) bool {
	head = bytes.TrimLeft(head, "\ufeff \t\r\n")
	return len(head) > 0 && head[0] == '<' && documentStart().Match(head)
}

// ErrNoResults is for a result file that ends before its first tag does.
var ErrNoResults = errors.New("the test results are empty or cut short, and may hide failures")

var (
	resultName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:\.trx|(?:test|[jnx]unit|result|report)[^/\\!]*\.xml)$`)
	})
	// A disk that fills up, or a machine that stops, can leave zeros.
	prologue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A(?:[\s\x00\x{feff}]|<[?!][^>]*>)*(?:<[^>]*)?\z`) })
)

// IsEmpty reports whether a file that is named as test results are has no element.
func IsEmpty(name string, content []byte) bool {
	// The patterns would slow a run over many small files.
	if !strings.HasSuffix(name, ".xml") && !strings.HasSuffix(name, ".trx") || bytes.Contains(content, []byte("</")) {
		return false
	}
	return resultName().MatchString(name) && prologue().Match(content)
}

const (
	// A tag that is nested deeper than maxDepth is taken for text that nobody escaped.
	maxDepth = 500
	// maxChildren is how many children of one element are kept.
	maxChildren = 100_000
)

// An element keeps its children only where they are judged together, as in one test.
type element struct {
	name     string
	attrs    []xml.Attr
	text     []byte
	parent   *element
	children []*element
	// line is where the start tag begins, and textLine where it ends.
	line, textLine int
	role           role
	// failures counts the dumps of tests inside it. excused says that one failed and does not count.
	failures int
	excused  bool
}

func (e *element) attr(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// child returns the first child with one of the names, or an empty element.
func (e *element) child(names ...string) *element {
	for _, c := range e.children {
		if slices.Contains(names, c.name) {
			return c
		}
	}
	return &element{}
}

// value returns the first of the attributes that is set, or else the text of such a child.
func (e *element) value(names ...string) string {
	for _, name := range names {
		if v := strings.TrimSpace(e.attr(name)); v != "" {
			return v
		}
	}
	return strings.TrimSpace(string(e.child(names...).text))
}

// A document is the state of reading one input.
type document struct {
	in       *legible
	readText TextReader
	found    func(text.Found) error
	// err is what found returned.
	err error
	// top stands above the root, of which a log has many.
	top, open *element
	depth     int
	results
	// malformed is the first thing that was wrong with the XML.
	malformed text.Found
}

// ReadXML calls found for each failed test in a document, and for each dump in its other text.
// A result file that is malformed or cut short is read as far as can be, and also gives an error,
// since it may hide failures. ReadXML returns the error of found, or the one that ended r early.
func ReadXML(r io.Reader, readText TextReader, found func(text.Found) error) error {
	return newDocument(r, readText, found).read()
}

func newDocument(r io.Reader, readText TextReader, found func(text.Found) error) *document {
	top := &element{line: 1, textLine: 1}
	return &document{in: &legible{r: bufio.NewReaderSize(r, 64<<10), line: 1}, readText: readText, found: found, top: top, open: top}
}

func (d *document) read() error {
	top := d.top
	head, _ := d.in.r.Peek(1 << 10) // An error comes again.
	d.isResults = resultTag().Match(head)
	// A decoder stops at its first error, and the next one goes on from there.
	for d.err == nil && (d.in.err == nil || len(d.in.rest) > 0) {
		d.decode()
	}
	isCut := d.open != top
	if isCut {
		d.malformed = text.Found{}
		d.noteMalformed(fmt.Errorf("it ends inside <%s>", d.open.name))
	}
	for d.open != top {
		d.close(isCut)
	}
	d.readOutput(top, nil)
	d.releaseHeld()
	if d.isResults && d.malformed.Err != nil {
		d.emit(d.malformed)
	}
	if d.err == nil && !errors.Is(d.in.err, io.EOF) {
		return d.in.err
	}
	return d.err
}

// resultTag finds a result file's root even if that tag is the one that was cut.
var resultTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A(?:[^<]|<[?!])*<(?:testsuite|testng-results|TestRun|test-run|test-results|assemblies)`)
})

func (d *document) decode() {
	decoder := xml.NewDecoder(d.in)
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for d.err == nil {
		line := d.in.line
		token, err := decoder.RawToken()
		d.in.tokenSize = len(d.in.rest)
		switch t := token.(type) {
		case xml.StartElement:
			d.start(t, line)
		case xml.EndElement:
			d.end(t.Name.Local)
		case xml.CharData:
			d.addText(t)
		case xml.Comment:
			d.addText(bytes.Repeat([]byte("\n"), bytes.Count(t, []byte("\n"))))
		case nil:
			// Any other error is the input's own, or is about XML 1.1, which reads the same.
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				d.noteMalformed(errors.New(syntax.Msg))
			}
			return
		}
	}
}

func (d *document) noteMalformed(cause error) {
	if d.malformed.Err == nil {
		d.malformed = text.Found{Line: d.in.line, Err: fmt.Errorf("the test results are malformed or cut short, and may hide failures: %w", cause)}
	}
}

func (d *document) addText(b []byte) {
	e := d.open
	if len(e.text) == 0 {
		// The blanks between a million tests must not add up.
		if len(bytes.TrimSpace(b)) == 0 {
			e.textLine = d.in.line
			return
		}
	}
	e.text = append(e.text, b...)
	if len(e.text) > maxText {
		d.in.rest, d.in.err = nil, errLongText
	}
}

func (d *document) start(t xml.StartElement, line int) {
	if name := t.Name.Local; name == "init" || name == "clinit" || d.depth == maxDepth {
		d.addText([]byte("<" + name + ">"))
		return
	}
	e := &element{name: t.Name.Local, attrs: t.Attr, parent: d.open, line: line, textLine: d.in.line}
	e.role = d.roleOf(e)
	d.open = e
	d.depth++
}

// end closes the nearest open element of that name.
func (d *document) end(name string) {
	e := d.open
	for e != d.top && e.name != name {
		e = e.parent
	}
	if e == d.top {
		d.noteMalformed(fmt.Errorf("</%s> closes nothing", name))
		return
	}
	for d.open != e {
		inner := d.open
		d.noteMalformed(fmt.Errorf("<%s> is not closed", inner.name))
		if inner.role != detailRole && inner.role != otherRole || isVerdict(inner) {
			d.close(false)
			continue
		}
		// It was text such as "List<String>".
		d.open = inner.parent
		d.depth--
		d.addText(append([]byte("<"+inner.name+">"), inner.text...))
	}
	d.close(false)
}

// close judges the open element, and forgets it unless its parent has a use for it.
func (d *document) close(isCut bool) {
	e, parent := d.open, d.open.parent
	d.open = parent
	d.depth--
	d.isCut = isCut
	switch {
	case e.role == testRole:
		d.judgeTest(e)
	case e.role == eventRole:
		d.judgeEvent(e)
	case e.role == suiteRole:
		d.judgeSuite(e)
	case e.role == recordRole:
		d.readRecord(e)
	case e.role == detailRole && len(parent.children) < maxChildren:
		parent.children = append(parent.children, e)
	default:
		d.readOther(e)
	}
	parent.failures += e.failures
	parent.excused = parent.excused || e.excused
	if parent == d.top {
		d.releaseHeld()
	}
}

func (d *document) emit(f text.Found) {
	if d.err == nil {
		d.err = d.found(f)
	}
}
