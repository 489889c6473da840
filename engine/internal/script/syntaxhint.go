package script

import (
	"bytes"
	"errors"
	"regexp"

	"go.starlark.net/syntax"
)

// explainSyntax adds what to write to a syntax error that comes from a habit of Python or of rules.
func explainSyntax(err error, text []byte, firstLine int) error {
	failure, ok := errors.AsType[syntax.Error](err)
	if !ok {
		return err
	}
	var line []byte
	if lines, i := bytes.Split(text, []byte("\n")), int(failure.Pos.Line)-firstLine; i >= 0 && i < len(lines) {
		line = lines[i]
	}
	// Text in quotes and comments is not to blame.
	line = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|#.*`).ReplaceAllFunc(line, func(found []byte) []byte {
		if found[0] == '#' {
			return nil
		}
		return []byte(`""`)
	})
	for _, habit := range [...]struct{ pattern, advice string }{
		{`\.class\b|\bclass\s*=`, "class is a reserved word, so write class_name"},
		{`\bis\b`, "write == or != in place of is"},
		{`\bf""`, `there are no f-strings, so write "%s" % x`},
		{`&&|\|\||!([^=]|$)`, "write and, or and not in place of &&, || and !"},
		{`^\s*(import|from)\b`, `write load("file.star", "name") in place of import`},
		{`^\s*(try|except|finally|raise)\b`, `there are no exceptions; fail("why") ends the call`},
		{`^\s*assert\s`, "write assert.true(condition) or assert.eq(got, want)"},
		{`\b(any|all|sorted|max|min|len|list|join)\([^\[]*\bfor\b`, "there are no generators, so write any([... for x in ...]) with brackets"},
	} {
		if regexp.MustCompile(habit.pattern).Match(line) {
			return errorAt(failure.Pos, errors.New(failure.Msg+"; "+habit.advice))
		}
	}
	return errorAt(failure.Pos, errors.New(failure.Msg))
}
