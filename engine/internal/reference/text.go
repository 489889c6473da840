package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/termtext"
)

const textWidth = 100

// Text returns the reference for all that has the name or, if it is empty, for everything.
func Text(lib *builtins.Library, name string) (string, error) {
	name = strings.TrimSuffix(strings.TrimPrefix(name, "."), "()")
	var b strings.Builder
	var known []string
	for _, s := range sections(lib) {
		known = append(known, s.name)
		whole := name == "" || name == s.name
		if whole {
			b.WriteString("# " + s.title + "\n\n")
			writeWrapped(&b, "", s.doc)
			b.WriteString("\n")
		}
		for _, e := range s.entries {
			known = append(known, e.names()...)
			if whole || name == e.owner || slices.Contains(e.names(), name) {
				e.writeText(&b)
			}
		}
	}
	if b.Len() > 0 {
		return strings.TrimRight(b.String(), "\n") + "\n", nil
	}
	// A path such as walk.top.line is known by its last name.
	if last := name[strings.LastIndex(name, ".")+1:]; last != name && slices.Contains(known, last) {
		return Text(lib, last)
	}
	if near := builtins.Suggest(name, known); near != "" {
		return "", fmt.Errorf("no field, enum or builtin is named %q; did you mean %s?", name, near)
	}
	return "", fmt.Errorf("no field, enum or builtin is named %q; try walk, dump, frame, functions, scripts, modules or tests, or no name for all", name)
}

func (e entry) writeText(b *strings.Builder) {
	b.WriteString(e.qualified(e.usage))
	if e.result != "" {
		b.WriteString(": " + e.result)
	}
	b.WriteString("\n")
	writeWrapped(b, "    ", e.doc)
	if e.example.Rule != "" {
		b.WriteString("    rule:   " + e.example.Rule + "\n")
	}
	if e.example.Script != "" {
		b.WriteString("    script: " + e.example.Script + "\n")
	}
	b.WriteString("\n")
}

func writeWrapped(b *strings.Builder, indent, text string) {
	for _, line := range termtext.Wrap(text, textWidth-len(indent)) {
		b.WriteString(indent + line + "\n")
	}
}
