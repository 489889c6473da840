// Package reference lays out the table of builtins for people: as text for
// "triage doc", and as the Markdown of docs/reference.md.
package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/script"
)

// A section is a type, or a set of functions.
type section struct {
	// name is what "triage doc" takes.
	name, title, doc string
	entries          []entry
}

type entry struct {
	// owner is the type that the entry belongs to, if any.
	owner, name string
	// alias is its spelling in scripts, where that differs.
	alias string
	// usage is the name with its parameters, and result the type that it gives.
	usage, result string
	doc           string
	example       builtins.Example
}

func (e entry) qualified(text string) string {
	if e.owner == "" {
		return text
	}
	return e.owner + "." + text
}

func (e entry) names() []string {
	names := []string{e.name, e.qualified(e.name)}
	if e.alias != "" {
		names = append(names, e.alias, e.qualified(e.alias))
	}
	return names
}

const functionsDoc = "A `pattern` is text: a glob that must fit the whole of a name or, after `re:`, an RE2 regular expression that may match " +
	"anywhere. In a glob `*` is any run of characters, dots included, `?` is one character, `|` separates alternatives, and a backslash " +
	"makes one of those literal. A `regexp` and a `version` are text too. A constant one is checked at load. " +
	"A function that finds nothing gives an empty record, whose fields are empty text or 0; in a script it is false, and equal to `None`. " +
	"The functions that take a dump look at all its walks, so call them once a dump or only for blocked threads."

func sections(lib *builtins.Library) []section {
	var all []section
	for _, t := range lib.Types() {
		all = append(all, typeSection(lib, t, t.Name))
	}
	functions := section{name: "functions", title: "Functions", doc: functionsDoc}
	for _, f := range lib.Funcs() {
		functions.entries = append(functions.entries, funcEntry(lib, "", f, false))
	}
	all = append(all, functions, hostSection("scripts", "Hooks and functions of scripts", "Of these, rules have only `params`.", script.Names()))
	all = append(all, hostSection("modules", "Modules of scripts", "Starlark's own `json`, `time` and `math`, without the machine's clock and time zone.", script.ModuleNames()))
	for _, t := range script.Types() {
		all = append(all, typeSection(lib, t, t.Name+" (scripts only)"))
	}
	return append(all, hostSection("tests", "Functions of tests", "`*_test.star` files and `triage repl` have these too.", script.TestNames()))
}

func typeSection(lib *builtins.Library, t *builtins.Type, title string) section {
	s := section{name: t.Name, title: title, doc: t.Doc}
	if t.Members != nil {
		s.doc += " Write a member bare or qualified. Comparing one with text, a number or another enum's member is an error."
	}
	for ordinal, m := range t.Members {
		code := m.Value.(interface{ Code() int }).Code()
		s.entries = append(s.entries, entry{owner: t.Name, name: m.Name, usage: m.Name, result: fmt.Sprintf("ordinal %d, code %d", ordinal, code), doc: m.Doc})
	}
	for _, f := range t.Fields {
		e := entry{owner: t.Name, name: f.Name, usage: f.Name, result: script.Describe(lib, f.Type), doc: f.Doc, example: f.Example}
		if f.Values != nil && t.Members == nil {
			e.doc += " One of `" + strings.Join(f.Values, "`, `") + "`."
		}
		if f.ScriptName != f.Name {
			e.alias = f.ScriptName
			e.doc += " In scripts it is `" + f.ScriptName + "`."
		}
		s.entries = append(s.entries, e)
	}
	for _, f := range slices.Concat(t.Methods, t.Funcs) {
		s.entries = append(s.entries, funcEntry(lib, t.Name, f, t.Members == nil))
	}
	return s
}

func funcEntry(lib *builtins.Library, owner string, f *builtins.Func, method bool) entry {
	return entry{owner: owner, name: f.Name, usage: script.Signature(lib, f, method), result: lib.Describe(f.Result()), doc: f.Doc, example: f.Example}
}

func hostSection(name, title, doc string, names []script.Name) section {
	s := section{name: name, title: title, doc: doc}
	for _, n := range names {
		e := entry{name: n.Name, usage: n.Usage, doc: n.Doc, example: builtins.Example{Script: n.Example}}
		if module, member, ok := strings.Cut(n.Name, "."); ok {
			e.owner, e.name, e.usage = module, member, strings.TrimPrefix(n.Usage, module+".")
		}
		s.entries = append(s.entries, e)
	}
	return s
}
