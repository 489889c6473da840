package report

import (
	"bufio"
	"io"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
	"github.com/triage/triage/rules"
)

// WriteFinding writes one line of the [JSONL] format, in a single call of w.
func WriteFinding(w io.Writer, f *engine.Finding) error {
	// Spelt out, since reflection took a tenth of a large run. A test holds it to the struct's tags.
	var line []byte
	if buffered, ok := w.(*bufio.Writer); ok {
		line = buffered.AvailableBuffer()
	}
	for _, member := range [...]struct{ key, value string }{
		{`{"rule":`, f.Rule}, {`,"severity":`, f.Severity.String()}, {`,"message":`, f.Message}, {`,"source":`, f.Source},
		{`,"line":` + strconv.Itoa(f.Line) + `,"thread":`, f.Thread}, {`,"fingerprint":`, f.Fingerprint}, {`,"status":`, string(f.Status)},
	} {
		line = appendText(append(line, member.key...), member.value)
	}
	if f.Issue != "" {
		line = appendText(append(line, `,"issue":`...), f.Issue)
	}
	if f.Owner != "" {
		line = appendText(append(line, `,"owner":`...), f.Owner)
	}
	if f.Tags != (rules.Tags{}) {
		tags, err := f.Tags.MarshalJSON()
		if err != nil {
			return err
		}
		line = append(append(line, `,"tags":`...), tags...)
	}
	if f.Variant != "" {
		line = appendText(append(line, `,"variant":`...), f.Variant)
	}
	line = append(line, '}')
	_, err := w.Write(append(termtext.DefuseJSON(line), '\n'))
	return err
}

func appendText(dst []byte, text string) []byte {
	// The only error is for invalid UTF-8, which has then been replaced.
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}

func writeFindings(w io.Writer, findings iter.Seq[engine.Finding]) error {
	out := bufio.NewWriter(w)
	for f := range findings {
		if err := WriteFinding(out, &f); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeJSON[T engine.Report | engine.Comparison | engine.HistoryReport | sarifLog](w io.Writer, doc *T, options ...json.Options) error {
	return encodeJSON(w, doc, json.JoinOptions(append(options, jsontext.WithIndent("  "))...))
}

func encodeJSON[T any](w io.Writer, doc *T, layout json.Options) error {
	out := &defusingWriter{w: w}
	err := json.MarshalWrite(out, doc, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), layout)
	if err == nil {
		_, err = out.Write([]byte("\n"))
	}
	if out.err != nil {
		return out.err // without the encoder's wrapping, which means nothing to a user
	}
	return err
}

// A defusingWriter defuses JSON as it passes. The encoder writes whole tokens.
type defusingWriter struct {
	w   io.Writer
	err error
}

func (d *defusingWriter) Write(tokens []byte) (int, error) {
	if _, d.err = d.w.Write(termtext.DefuseJSON(tokens)); d.err != nil {
		return 0, d.err
	}
	return len(tokens), nil
}
