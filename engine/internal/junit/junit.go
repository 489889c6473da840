// Package junit writes JUnit XML in the form that Jenkins, GitLab and GitHub's
// test reporters share. The output is well formed whatever bytes it is given.
package junit

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/triage/triage/engine/internal/termtext"
)

// An Outcome is how a case ended.
type Outcome uint8

// The outcomes. Errored is a case that could not be run.
const (
	Passed Outcome = iota
	Failed
	Errored
	Skipped
)

// A Suite is a named list of cases.
type Suite struct {
	Name  string
	Cases []Case
}

// A Case is one test. CI servers know it from run to run by Class and Name.
type Case struct {
	Class, Name string
	File        string
	Line        int
	Outcome     Outcome
	// Type and Message say in one line why the case did not pass.
	Type, Message string
	// Detail may have many lines. For a case that passed or was skipped, it is the case's output.
	Detail string
}

type counts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type xmlSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	counts
	Suites []xmlSuite `xml:"testsuite"`
}

type xmlSuite struct {
	Name string `xml:"name,attr"`
	counts
	Cases []xmlCase `xml:"testcase"`
}

type xmlCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	File    string      `xml:"file,attr,omitempty"`
	Line    int         `xml:"line,attr,omitempty"`
	Failure *xmlVerdict `xml:"failure"`
	Error   *xmlVerdict `xml:"error"`
	Skipped *xmlVerdict `xml:"skipped"`
	Output  *xmlVerdict `xml:"system-out"`
}

type xmlVerdict struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",cdata"`
}

// Write writes the suites as one document of that name. It records no times, so
// equal results give equal bytes.
func Write(w io.Writer, name string, suites ...Suite) error {
	doc := xmlSuites{Name: termtext.Clean(name)}
	for _, suite := range suites {
		out := xmlSuite{Name: termtext.Clean(suite.Name)}
		for _, c := range suite.Cases {
			doc.add(c.Outcome)
			out.add(c.Outcome)
			out.Cases = append(out.Cases, c.element())
		}
		doc.Suites = append(doc.Suites, out)
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	enc := xml.NewEncoder(w)
	enc.Indent("", "  ")
	if err := enc.Encode(doc); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (c *counts) add(o Outcome) {
	c.Tests++
	switch o {
	case Failed:
		c.Failures++
	case Errored:
		c.Errors++
	case Skipped:
		c.Skipped++
	}
}

func (c Case) element() xmlCase {
	out := xmlCase{Class: termtext.Clean(c.Class), Name: termtext.Clean(c.Name), File: termtext.Clean(c.File), Line: c.Line}
	// Jenkins and GitLab attach the file that this marker names.
	detail := strings.ReplaceAll(strings.Join(termtext.Lines(c.Detail), "\n"), "[[ATTACHMENT|", `[\[ATTACHMENT|`)
	verdict := &xmlVerdict{Type: termtext.Clean(c.Type), Message: termtext.Clean(c.Message), Text: detail}
	switch c.Outcome {
	case Failed:
		out.Failure = verdict
		return out
	case Errored:
		out.Error = verdict
		return out
	case Skipped:
		out.Skipped = &xmlVerdict{Message: verdict.Message}
	}
	if detail != "" {
		out.Output = &xmlVerdict{Text: detail}
	}
	return out
}
