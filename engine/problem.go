package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Problem is an input that could not be read, or a rule or script that failed to run.
type Problem struct {
	Source  string `json:"source,omitzero"`
	Line    int    `json:"line,omitzero"`
	Message string `json:"message"`
}

// Error returns the message after "source:line:", as far as those are known.
func (p Problem) Error() string {
	var text strings.Builder
	if p.Source != "" {
		text.WriteString(p.Source + ":")
		if p.Line > 0 {
			fmt.Fprintf(&text, "%d:", p.Line)
		}
		text.WriteByte(' ')
	}
	text.WriteString(p.Message)
	return text.String()
}

// pathProblem words a file system error with the path once, at the front.
func pathProblem(path string, err error) Problem {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	return Problem{Source: path, Message: err.Error()}
}

// jsonProblem says where and why a file is not what it should be.
func jsonProblem(path string, data []byte, what string, err error) Problem {
	offset := int64(-1)
	var syntax *jsontext.SyntacticError
	var meaning *json.SemanticError
	if errors.As(err, &syntax) {
		offset, err = syntax.ByteOffset, syntax.Err
	} else if errors.As(err, &meaning) {
		offset = meaning.ByteOffset
		err = cmp.Or(meaning.Err, fmt.Errorf("the value at %q is of the wrong type", meaning.JSONPointer))
	}
	p := Problem{Source: path, Message: fmt.Sprintf("cannot be read as %s: %v", what, err)}
	if offset >= 0 {
		p.Line = 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
	}
	return p
}
