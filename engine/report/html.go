package report

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/termtext"
)

//go:embed page
var pageFiles embed.FS

// writeHTML fills in page/page.html. The report travels as JSON, which the
// scripts turn into text nodes and never into markup. The policy lets only the
// page's own style and script run, and lets nothing load.
func writeHTML(w io.Writer, r *engine.Report, o Options) error {
	c := newCatalog(r)
	data, err := json.Marshal(newPage(c, o), jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	style := pageText("theme.css", "layout.css", "stack.css", "charts.css")
	script := pageText("dom.js", "timeline.js", "stack.js", "locks.js", "flame.js", "detail.js", "search.js", "groups.js", "main.js")
	values := map[string]io.WriterTo{
		"policy": strings.NewReader("default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hashSource(style) + "; script-src " + hashSource(script)),
		"style":  strings.NewReader(style),
		"script": strings.NewReader(script),
		"data":   bytes.NewReader(termtext.DefuseJSON(data)),
		// Jenkins and some viewers run no scripts.
		"text": strings.NewReader(html.EscapeString(render(func(p *printer) { p.report(c) }))),
	}

	out := bufio.NewWriter(w)
	for rest := pageText("page.html"); rest != ""; {
		var literal, name string
		literal, rest, _ = strings.Cut(rest, "{{")
		name, rest, _ = strings.Cut(rest, "}}")
		out.WriteString(literal)
		if value := values[name]; value != nil {
			if _, err := value.WriteTo(out); err != nil {
				return err
			}
		}
	}
	return out.Flush()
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
