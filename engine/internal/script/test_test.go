package script

import (
	"errors"
	"os"
	"regexp"
	"testing"

	"github.com/triage/triage/native"
)

func testOptions() TestOptions {
	return TestOptions{
		Sign: func(d *native.Dump) { d.Walks[0].Signature = "prepared" },
		Read: func(path string) ([]*native.Dump, error) {
			if path == "two.log" {
				return []*native.Dump{sampleDump(), sampleDump()}, nil
			}
			return []*native.Dump{sampleDump()}, nil
		},
	}
}

func TestLanguage(t *testing.T) {
	results, errs := RunTests(t.Context(), standard(), os.DirFS("testdata"), "language_test.star", "testdata/language_test.star", testOptions())
	wantErrors(t, errs)
	for _, r := range results {
		if r.Failure != "" {
			t.Errorf("%s: %s", r.Name, r.Failure)
		}
	}
}

func TestFailuresShowWhatDiffered(t *testing.T) {
	for body, want := range map[string]string{
		`assert.eq([1, {"k": "a"}], [1, {"k": "b"}])`:             "a_test.star:2:14: assert.eq: the values differ at [1][\"k\"]\n    got:  \"a\"\n    want: \"b\"",
		`assert.eq(walk(frames = ["a"]), walk(frames = ["b"]))`:   "differ at .frames[0].",
		`assert.eq(finding("a", "m"), finding("a", "m", "info"))`: "differ at .severity",
		`assert.eq([1], [1, 2], "ids")`:                           "ids: the values differ (lengths 1 and 2)",
		`assert.eq([1], (1,))`:                                    "(list and tuple)",
		`assert.eq(NONE, "NONE")`:                                 "without quotes",
		`assert.ne(1, 1)`:                                         "both are 1",
		`assert.true(None)`:                                       "assert.true: got None",
		`assert.false(finding("a", "m"))`:                         `got finding(id = "a", message = "m", severity = "warning")`,
		`assert.contains("abc", "x")`:                             `"x" is not in "abc"`,
		`assert.fails(lambda: 1, "x")`:                            "did not fail; it returned 1",
		`assert.fails(lambda: fail("y"), "x")`:                    "does not match",
		`return 1 == 2`:                                           "checks nothing",
	} {
		t.Run(body, func(t *testing.T) {
			fsys := tree("a_test.star", "def test_z():\n    "+body+"\ndef test_a(): pass")
			results, errs := RunTests(t.Context(), standard(), fsys, "a_test.star", "a_test.star", TestOptions{})
			wantErrors(t, errs)
			wantErrors(t, []error{errors.New(results[0].Failure)}, want)
			if results[1] != (TestResult{Name: "test_a", File: "a_test.star", Line: 3}) {
				t.Errorf("the next test gave %+v", results[1])
			}
		})
	}
}

func TestCheckTests(t *testing.T) {
	checkText := func(text string) []error {
		return CheckTests(standard(), tree("a_test.star", text), "a_test.star", "a_test.star")
	}
	wantErrors(t, checkText("def tset_a(): pass"), "a_test.star:1:1: the file defines no test")
	wantErrors(t, checkText("def test_a(): walk().thraed"), "did you mean thread?")
	wantErrors(t, checkText("D = read_dump('x.log')\ndef test_a(): fail('not run')"))
}

// TestManual loads each Starlark block of the manual, as the file that its first line names.
func TestManual(t *testing.T) {
	page, err := os.ReadFile("../../../docs/scripts.md")
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, block := range regexp.MustCompile("(?s)```python\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		files = append(files, block[1:]...)
	}
	ran := 0
	for name := range tree(files...) {
		if !IsTest(name) {
			_, errs := Load(standard(), tree(files...), name, name)
			wantErrors(t, errs)
			continue
		}
		results, errs := RunTests(t.Context(), standard(), tree(files...), name, name, TestOptions{})
		wantErrors(t, errs)
		for _, r := range results {
			ran++
			if r.Failure != "" {
				t.Error(r.Failure)
			}
		}
	}
	if ran == 0 {
		t.Error("the manual shows no test")
	}
}
