package script

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
)

// The hooks' names. The last three came after the first release, whose scripts may
// have them for things of their own. So one of those is a hook only if it has a
// hook's shape and no code uses it, and a doubt about one is never an error.
const (
	walkHook    = "triage"
	dumpHook    = "triage_dump"
	batchHook   = "summarize"
	readersHook = "triage_readers"
	prepareHook = "triage_prepare"
	renderHook  = "triage_render"
)

var laterHooks = []string{readersHook, prepareHook, renderHook}

func hookParameter(hook string) (name string, goType reflect.Type) {
	switch hook {
	case walkHook:
		return "walk", reflect.TypeFor[*native.Walk]()
	case dumpHook, prepareHook:
		return "dump", reflect.TypeFor[*native.Dump]()
	case batchHook, renderHook:
		return "batch", reflect.TypeFor[*outcome.Batch]()
	}
	return "", nil
}

// usedGlobals returns the globals of a resolved file that it uses outside their own definitions.
func usedGlobals(file *syntax.File) map[string]bool {
	used := map[string]bool{}
	for _, stmt := range file.Stmts {
		def, _ := stmt.(*syntax.DefStmt)
		visit(stmt, func(node syntax.Node) {
			id, ok := node.(*syntax.Ident)
			if ok && bindingOf(id).Scope == resolve.Global && bindingOf(id).First != id && (def == nil || def.Name.Name != id.Name) {
				used[id.Name] = true
			}
		})
	}
	return used
}

// checkHooks returns the definitions that are hooks.
func (c *checker) checkHooks(file *syntax.File, used map[string]bool) map[string]*syntax.DefStmt {
	defs := map[string]*syntax.DefStmt{}
	for _, stmt := range file.Stmts {
		if def, ok := stmt.(*syntax.DefStmt); ok {
			defs[def.Name.Name] = def
		}
	}
	hooks := map[string]*syntax.DefStmt{}
	for _, name := range slices.Sorted(maps.Keys(defs)) {
		def := defs[name]
		switch param, _ := hookParameter(name); {
		case param == "":
			if hook := intendedHook(name, walkHook, dumpHook, batchHook); hook != "" && !used[name] && !mentions(def.Body, name) && defs[hook] == nil {
				c.report(def.Name, misspeltHook(name, hook))
			}
		case slices.Contains(laterHooks, name):
			if !used[name] && takesOneArgument(def) {
				hooks[name] = def
			}
		case takesOneArgument(def):
			hooks[name] = def
		default:
			c.report(def.Name, wrongParameters(name))
		}
	}
	return hooks
}

func mentions(stmts []syntax.Stmt, name string) (found bool) {
	for _, stmt := range stmts {
		visit(stmt, func(node syntax.Node) {
			id, ok := node.(*syntax.Ident)
			found = found || ok && id.Name == name
		})
	}
	return found
}

func misspeltHook(name, hook string) error {
	return fmt.Errorf("%s is no hook and is never called; did you mean %s?", name, hook)
}

func wrongParameters(hook string) error {
	param, _ := hookParameter(hook)
	return fmt.Errorf("%s is called with one argument; write def %[1]s(%s)", hook, param)
}

func takesOneArgument(def *syntax.DefStmt) bool {
	required := 0
	for _, p := range def.Params {
		if _, plain := p.(*syntax.Ident); plain {
			required++
		}
	}
	return len(def.Params) > 0 && required <= 1
}

// acceptsOneArgument is takesOneArgument for a value.
func acceptsOneArgument(v starlark.Value) bool {
	fn, ok := v.(*starlark.Function)
	if !ok {
		return false
	}
	positional := fn.NumParams() - fn.NumKwonlyParams()
	for _, has := range [...]bool{fn.HasVarargs(), fn.HasKwargs()} {
		if has {
			positional--
		}
	}
	return positional == 1 || positional > 1 && fn.ParamDefault(1) != nil || positional == 0 && fn.HasVarargs()
}

// intendedHook is stricter than Suggest, since a library may well export summarize_frames.
func intendedHook(name string, hooks ...string) string {
	hook := builtins.Suggest(name, hooks)
	switch extra := len(name) - len(hook); {
	case name == "triage_walk", name == "triage_thread":
		hook = walkHook
	case name == "triage_batch", name == "summarize_batch":
		hook = batchHook
	case strings.HasPrefix(name, "_"), extra > 1, extra < -2:
		return ""
	}
	if !slices.Contains(hooks, hook) {
		return ""
	}
	return hook
}

// bindHooks takes the script's hooks from its globals.
func (s *Script) bindHooks(display string, globals starlark.StringDict, used map[string]bool) (errs []error) {
	place := func(name string, err error) *Error {
		if fn, ok := globals[name].(*starlark.Function); ok {
			return errorAt(fn.Position(), err)
		}
		return &Error{File: display, Err: err}
	}
	doubt := func(name string, err error) {
		e := place(name, err)
		e.warning = true
		s.Warnings = append(s.Warnings, e)
	}
	functions := map[string]**starlark.Function{walkHook: &s.onWalk, dumpHook: &s.onDump, batchHook: &s.onBatch, prepareHook: &s.onPrepare, renderHook: &s.onRender}
	for _, name := range globals.Keys() {
		value, isLater := globals[name], slices.Contains(laterHooks, name)
		fn, isFunction := value.(*starlark.Function)
		switch {
		case name == readersHook:
			// No earlier script can have a reader, so there it does not matter who uses the list.
			var err error
			s.Readers, err = s.readersOf(value)
			if err != nil && len(s.Readers) > 0 {
				errs = append(errs, place(name, err))
			} else if err != nil && !used[name] {
				doubt(name, err)
			}
		case functions[name] == nil:
			if hook := intendedHook(name, laterHooks...); hook != "" && !used[name] && !globals.Has(hook) && strings.HasPrefix(name, "tr") {
				doubt(name, misspeltHook(name, hook))
			}
		case isLater && used[name]:
		case isLater && !acceptsOneArgument(value):
			doubt(name, wrongParameters(name))
		case isFunction:
			*functions[name] = fn
		default:
			errs = append(errs, place(name, fmt.Errorf("%s is a %s; a hook is a function, so write def %[1]s(...)", name, value.Type())))
		}
	}
	if len(errs) == 0 && cmp.Or(s.onWalk, s.onDump, s.onBatch, s.onPrepare, s.onRender) == nil && len(s.Readers) == 0 {
		errs = append(errs, &Error{File: display, Line: 1, Err: ErrNoHook})
	}
	return errs
}

// An Import is what a load statement takes from another file.
type Import struct {
	Module string
	Names  []string
}

// Imports returns a file's load statements, or nothing if it cannot be parsed.
func Imports(text []byte) (imports []Import) {
	file, err := parse("", text)
	if err != nil {
		return nil
	}
	for _, stmt := range file.Stmts {
		if load, ok := stmt.(*syntax.LoadStmt); ok {
			i := Import{Module: load.ModuleName()}
			for _, name := range load.From {
				i.Names = append(i.Names, name.Name)
			}
			imports = append(imports, i)
		}
	}
	return imports
}

// MayChangeInput is false for text that cannot define triage_readers or triage_prepare.
func MayChangeInput(text []byte) bool {
	return strings.Contains(string(text), readersHook) || strings.Contains(string(text), prepareHook)
}
