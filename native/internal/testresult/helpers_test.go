package testresult_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/console"
	"github.com/triage/triage/native/internal/jvm/exception"
	"github.com/triage/triage/native/internal/testresult"
	"github.com/triage/triage/native/internal/text"
)

var formats = text.NewSet(testresult.Format(), console.Format(), exception.Format())

// read does what package read does with a text file.
func read(input string) (all []text.Found) {
	if testresult.IsXML([]byte(input)) {
		_ = testresult.ReadXML(strings.NewReader(input), formats.ReadText, func(f text.Found) error {
			all = append(all, f)
			return nil
		})
		return all
	}
	tests := testresult.Merger{Found: func(f text.Found) { all = append(all, f) }}
	for _, f := range formats.ReadText(input) {
		tests.Add(f)
	}
	tests.Flush()
	return all
}

// outline has a line for each dump, "suite#name Type(message)[methods] < Cause", and for each error.
func outline(input string) string {
	var lines []string
	for _, f := range read(input) {
		if f.Dump != nil {
			lines = append(lines, sketch(f.Dump))
		}
		if f.Err != nil {
			_, cause, _ := strings.Cut(f.Err.Error(), ": ")
			lines = append(lines, fmt.Sprintf("error at %d: %s", f.Line, cause))
		}
	}
	return strings.Join(lines, "\n")
}

func sketch(d *native.Dump) string {
	w := d.Walks[0]
	var methods []string
	for _, f := range w.Frames {
		methods = append(methods, f.Method)
	}
	s := fmt.Sprintf("%s#%s %s(%s)%v", d.Test.Suite, d.Test.Name, w.Exception.Type, strings.Join(strings.Fields(w.Exception.Message), " "), methods)
	for _, c := range w.Causes {
		s += " < " + c.Type
	}
	for _, c := range w.Suppressed {
		s += " + " + c.Message
	}
	if d.Problems != nil {
		s += " damaged"
	}
	return s
}

type example struct{ name, input, want string }

func check(t *testing.T, e example, form, input string) {
	t.Helper()
	if got := outline(input); got != e.want {
		t.Errorf("%s, %s:\n%s\nwant\n%s", e.name, form, got, e.want)
	}
}

func FuzzRead(f *testing.F) {
	for _, e := range append(files(), consoles()...) {
		f.Add(e.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		for _, found := range read(input) {
			d := found.Dump
			if d != nil && (len(d.Walks) == 0 || d.Attrs["test_notice"] != "" || d.Format == native.FormatTestResult && d.Test.Name == "") {
				t.Errorf("%+v", d)
			}
		}
	})
}
