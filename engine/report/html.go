package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/engine"
)

//go:embed page
var pageFiles embed.FS

// writeHTML fills in page/page.html. The report travels as JSON, which the
// scripts turn into text nodes and never into markup. The policy lets only the
// page's own style and script run, and lets nothing load.
func writeHTML(w io.Writer, r *engine.Report, o Options) error {
	c := newCatalog(r)
	style := pageText("theme.css", "layout.css", "stack.css", "charts.css")
	script := pageText("dom.js", "address.js", "search.js", "timeline.js", "stack.js", "locks.js", "flame.js",
		"variants.js", "detail.js", "finder.js", "groups.js", "main.js")
	fill := strings.NewReplacer(
		"{{policy}}", "default-src 'none'; base-uri 'none'; form-action 'none'; style-src "+hashSource(style)+"; script-src "+hashSource(script),
		"{{style}}", style,
		"{{script}}", script,
		// Jenkins and some viewers run no scripts.
		"{{text}}", html.EscapeString(render(func(p *printer) { p.report(c) })),
	)
	before, after, _ := strings.Cut(pageText("page.html"), "{{data}}")
	if _, err := fill.WriteString(w, before); err != nil {
		return err
	}
	if err := encodeJSON(w, newPage(c, o), jsontext.EscapeForHTML(true)); err != nil {
		return err
	}
	_, err := fill.WriteString(w, after)
	return err
}

// pageText joins embedded files. A browser hashes text with LF line ends, whatever the checkout had.
func pageText(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		data, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			panic(err) // the names are constants
		}
		b.Write(data)
	}
	return strings.ReplaceAll(b.String(), "\r\n", "\n")
}

func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
