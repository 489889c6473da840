package reference

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/script"
)

const stubsHeading = `"""The names that triage gives scripts, for editors. "triage init --editors" writes this file anew."""

from typing import Any

def fail(*message: Any) -> Any:
    """Ends the call with an error."""
`

// Stubs returns what scripts can use as Python declarations, which Starlark's language servers read too.
func Stubs(lib *builtins.Library) string {
	s := stubs{lib: lib, classes: map[reflect.Type]string{}}
	types := append(lib.Types(), script.Types()...)
	for _, t := range types {
		s.classes[t.Go] = className(t.Name)
	}
	s.WriteString(stubsHeading)
	for _, t := range types {
		s.class(t)
	}
	for _, f := range lib.Funcs() {
		s.function("", f, false)
	}
	for _, n := range append(script.Names(), script.TestNames()...) {
		s.hostName("", n)
	}
	module := ""
	for _, n := range script.ModuleNames() {
		if owner, _, _ := strings.Cut(n.Name, "."); owner != module {
			module = owner
			fmt.Fprintf(&s, "\nclass %s:\n", module)
		}
		n.Name, n.Usage = strings.TrimPrefix(n.Name, module+"."), strings.TrimPrefix(n.Usage, module+".")
		s.hostName("    ", n)
	}
	return s.String()
}

type stubs struct {
	strings.Builder
	lib     *builtins.Library
	classes map[reflect.Type]string
}

// className keeps a type's name apart from that of its constructor.
func className(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	return strings.Join(words, "")
}

func (s *stubs) typeName(t reflect.Type) string {
	if t.Kind() == reflect.Struct {
		t = reflect.PointerTo(t)
	}
	switch {
	case s.classes[t] != "":
		return s.classes[t]
	case t.Kind() == reflect.Bool, t.Kind() == reflect.Int:
		return t.Kind().String()
	case t.Kind() == reflect.Float64:
		return "float"
	case t == reflect.TypeFor[[]byte]():
		return "bytes | str"
	case t.Kind() == reflect.Slice:
		return "list[" + s.typeName(t.Elem()) + "]"
	case t.Kind() == reflect.Map:
		return "dict[str, str]"
	}
	return "str" // patterns and versions are text too
}

func (s *stubs) docstring(indent, doc string) {
	fmt.Fprintf(s, "%sr\"\"\"%s\"\"\"\n", indent, doc)
}

func (s *stubs) variable(indent, name, typeName, doc string) {
	fmt.Fprintf(s, "%s%s: %s\n", indent, name, typeName)
	s.docstring(indent, doc)
}

func (s *stubs) define(indent, name string, params []string, result, doc string) {
	s.WriteString("\n")
	if indent != "" && (len(params) == 0 || params[0] != "self") {
		s.WriteString(indent + "@staticmethod\n")
	}
	fmt.Fprintf(s, "%sdef %s(%s) -> %s:\n", indent, name, strings.Join(params, ", "), result)
	s.docstring(indent+"    ", doc)
}

func (s *stubs) class(t *builtins.Type) {
	name := s.classes[t.Go]
	fmt.Fprintf(s, "\nclass %s:\n", name)
	s.docstring("    ", t.Doc)
	for _, m := range t.Members {
		s.variable("    ", m.Name, name, m.Doc)
	}
	for _, f := range t.Fields {
		s.variable("    ", f.ScriptName, s.typeName(f.Type), f.Doc)
	}
	for _, f := range t.Methods {
		s.function("    ", f, true)
	}
	for _, f := range t.Funcs {
		s.function("    ", f, false)
	}
	for _, m := range t.Members {
		s.variable("", m.Name, name, m.Doc)
	}
}

func (s *stubs) function(indent string, f *builtins.Func, method bool) {
	var params []string
	for _, p := range f.Params() {
		if p.Name == "with" {
			p.Name += "_" // a keyword
		}
		params = append(params, p.Name+": "+s.typeName(p.Type))
	}
	if f.Variadic() {
		params[len(params)-1] = "*" + params[len(params)-1]
	}
	if method {
		params[0] = "self"
	}
	s.define(indent, f.Name, params, s.typeName(f.Result()), f.Doc)
}

var usedParameter = regexp.MustCompile(`[(,] ?([a-z_]+)`)

// hostName goes by the name's usage, which gives no types. It passes over the hooks,
// which are the script's to define, and assert, which is a keyword in Python.
func (s *stubs) hostName(indent string, n script.Name) {
	var params []string
	for _, match := range usedParameter.FindAllStringSubmatch(n.Usage, -1) {
		if match[1] == "field" {
			params = append(params, "**fields: Any")
		} else {
			params = append(params, match[1]+": Any = ...")
		}
	}
	switch {
	case n.Name == "params":
		s.variable(indent, n.Name, "dict[str, str]", n.Doc)
	case n.Name == n.Usage:
		s.variable(indent, n.Name, "Any", n.Doc)
	case n.Name == "load":
		s.define(indent, n.Name, []string{"file: str", "*names: str", "**aliases: str"}, "None", n.Doc)
	case strings.HasPrefix(n.Usage, n.Name+"(") && !strings.HasPrefix(n.Name, "assert."):
		result := "Any"
		for _, class := range s.classes {
			if class == className(strings.TrimPrefix(n.Name, "read_")) {
				result = class
			}
		}
		s.define(indent, n.Name, params, result, n.Doc)
	}
}
