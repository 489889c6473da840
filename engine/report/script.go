package report

import (
	"errors"
	"io"
	"regexp"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

// writeRendered changes nothing, unless the text goes to a terminal.
func writeRendered(w io.Writer, r *engine.Report, o Options) error {
	if r.Rendered == nil {
		return errors.New("the report has no text from triage_render")
	}
	text := *r.Rendered
	if o.Width > 0 {
		text = regexp.MustCompile(`[^\t\n]+`).ReplaceAllStringFunc(text, termtext.Clean)
	}
	_, err := io.WriteString(w, text)
	return err
}
