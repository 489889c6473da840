package report

import (
	"html"
	"io"

	"github.com/triage/triage/engine"
)

func writeHTML(w io.Writer, r *engine.Report, _ Options) error {
	text := render(func(p *printer) { p.report(newCatalog(r)) })
	_, err := io.WriteString(w, "<!doctype html>\n<meta charset=utf-8><title>Triage</title>\n<pre>"+html.EscapeString(text)+"</pre>\n")
	return err
}
