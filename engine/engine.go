package engine

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// Options configures an [Engine]. The zero value has the bundled rules and uses all cores.
type Options struct {
	// Rules holds paths of rule files and scripts, or of folders of them.
	// A rule with the id of a bundled one takes its place.
	Rules []string
	// Conditions holds expr conditions, each of which becomes a rule of severity error.
	Conditions []string
	NoBundled  bool
	// Disable holds the ids of rules to turn off.
	Disable []string
	// Severity overrides the severities of rules, by id.
	Severity map[string]rules.Severity
	// Builtins holds functions to add to both languages.
	Builtins []builtins.Func

	// App names the users' own packages, and Skip the frames to leave out of
	// signatures. Each is a package, class or function, or a glob with "*".
	App, Skip []string
	// Symbols holds paths of jars, wars, class folders and folders of DLLs.
	Symbols []string

	// Jobs is the number of workers; 0 is one a core.
	Jobs int
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Print receives what scripts print, in input order.
	Print func(line string)
}

// An Engine is a loaded set of rules and scripts. It is safe for concurrent use.
type Engine struct {
	options Options
	lib     *builtins.Library
	signer  signature.Signer
	// packs has the users' rules and then, unless they are off, the bundled ones.
	packs []*pack
}

// A pack is the rules and scripts of one origin.
type pack struct {
	bundled bool
	files   []ruleFile
	set     *rules.Set
	scripts []loadedScript
	// replaced holds the ids that the users' rules have taken from this pack.
	replaced map[string]bool
}

type loadedScript struct {
	*script.Script
	file ruleFile
}

// New loads the rules and scripts. Its error lists every mistake, one a line.
func New(o Options) (*Engine, error) {
	lib, err := builtins.Standard().With(o.Builtins...)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: o, lib: lib, signer: signature.Signer{App: patterns(o.App), Skip: patterns(o.Skip)}}

	files, errs := findRuleFiles(o.Rules)
	own, loadErrs := loadPack(lib, files, inlineRules(o.Conditions))
	errs = append(errs, loadErrs...)
	e.packs = []*pack{own}
	if !o.NoBundled {
		bundled, loadErrs := loadPack(lib, bundledRuleFiles(), nil)
		errs = append(errs, loadErrs...)
		bundled.bundled, bundled.replaced = true, map[string]bool{}
		for _, rule := range own.set.Rules() {
			bundled.replaced[rule.ID] = true
		}
		e.packs = append(e.packs, bundled)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return e, nil
}

func patterns(texts []string) []signature.Pattern {
	var all []signature.Pattern
	for _, text := range texts {
		all = append(all, signature.Pattern(text))
	}
	return all
}

// loadPack loads the rule files and the scripts among files, but not the scripts' tests.
func loadPack(lib *builtins.Library, files []ruleFile, inline []rules.Source) (*pack, []error) {
	p := &pack{files: files}
	var errs, scriptErrs []error
	var scripts sync.WaitGroup
	scripts.Go(func() { p.scripts, scriptErrs = loadScripts(lib, files) })
	var sources []rules.Source
	for _, file := range files {
		if !file.isScript() {
			sources = append(sources, rules.Source{Name: file.display, Text: file.text})
		}
	}
	set, problems := rules.Load(lib, slices.Concat(sources, inline)...)
	p.set = set
	for _, problem := range problems {
		if !problem.Warning {
			errs = append(errs, problem)
		}
	}
	scripts.Wait()
	return p, append(errs, scriptErrs...)
}

func loadScripts(lib *builtins.Library, files []ruleFile) (scripts []loadedScript, errs []error) {
	for _, file := range files {
		if !file.isScript() || script.IsTest(file.name) {
			continue
		}
		s, loadErrs := script.Load(lib, file.tree, file.name, file.display)
		if len(loadErrs) == 0 {
			scripts = append(scripts, loadedScript{s, file})
		} else if file.named || !errors.Is(loadErrs[0], script.ErrNoHook) {
			errs = append(errs, loadErrs...)
		}
	}
	return scripts, errs
}

// reader is made anew for each run, so that its warnings are that run's.
func (e *Engine) reader() (*read.Reader, error) {
	return read.New(read.Options{Symbols: e.options.Symbols, Jobs: e.options.Jobs, Stdin: e.options.Stdin})
}

// mentions reports whether a script's own file has the text.
func (s loadedScript) mentions(text string) bool { return strings.Contains(string(s.file.text), text) }
