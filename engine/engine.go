package engine

import (
	"errors"
	"io"
	"regexp"
	"slices"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/mask"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/engine/internal/source"
	"github.com/triage/triage/native/read"
	"github.com/triage/triage/rules"
)

// maxOwnersSize is the largest CODEOWNERS file that GitHub reads.
const maxOwnersSize = 3 << 20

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
	// Params is what rules and scripts see as params.
	Params map[string]string
	// Libraries has the folder for each NAME of load("@NAME//file.star").
	Libraries map[string]string
	// InputHooks holds paths like those of Rules, for an engine that only reads. Of
	// their files it loads just the scripts with triage_readers or triage_prepare, so
	// that a mistake in a rule does not keep a dump from being shown.
	InputHooks []string

	// App names the users' own packages, and Skip the frames to leave out of
	// signatures. Each is a package, class or function, or a glob with "*".
	App, Skip []string
	// Symbols holds paths of jars, wars, class folders and folders of DLLs.
	Symbols []string
	// Exclude holds globs of files and archive members to leave out.
	Exclude []string
	// Encoding is the IANA name of the encoding of text, such as Shift_JIS. If it is
	// empty, text is UTF-8, UTF-16 or Latin-1.
	Encoding string

	// Owners is the path of a CODEOWNERS file, inside the checkout that it describes.
	Owners string

	// Mask holds regular expressions for secrets, beside the built-in ones. Secrets are
	// masked in reports, baselines and all else that is written, unless NoMask is set.
	Mask   []string
	NoMask bool

	// Jobs is the number of workers; 0 is one a core.
	Jobs int
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Interrupt, once closed, ends each input that is a pipe. The run goes on with what
	// was read, and has an error for each such input.
	Interrupt <-chan struct{}
	// Print receives what scripts print, in input order.
	Print func(line string)
}

// An Engine is a loaded set of rules and scripts. It is safe for concurrent use.
type Engine struct {
	options Options
	host    script.Host
	signer  signature.Signer
	// masker is nil with NoMask. Variants are always made with secrets, or the flag would change them.
	masker, secrets *mask.Masker
	owners          *source.Owners
	// packs has the users' rules and then, unless they are off, the bundled ones.
	packs []*judge.Pack
	// logRules holds the rules with a log pattern that are not turned off.
	logRules []*rules.Rule
}

// New loads the rules and scripts. Its error lists every mistake, one a line.
func New(o Options) (*Engine, error) {
	lib, err := builtins.Standard().With(o.Builtins...)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: o, host: o.settings().Host(lib)}
	if e.signer, err = signature.New(o.App, o.Skip); err != nil {
		return nil, err
	}
	if e.secrets, err = mask.New(o.Mask); err != nil {
		return nil, err
	}
	e.signer.Secrets = e.secrets
	if !o.NoMask {
		e.masker = e.secrets
	}
	if e.owners, err = loadOwners(o.Owners); err != nil {
		return nil, err
	}

	files, errs := findRuleFiles(o.Rules)
	files = append(findInputHooks(o.InputHooks, files), files...)
	own, loadErrs := judge.LoadPack(e.host, files, inlineRules(o.Conditions))
	errs = append(errs, loadErrs...)
	e.packs = []*judge.Pack{own}
	if !o.NoBundled {
		// An embedder's function may have the name of one that the bundled rules use.
		bundled, loadErrs := judge.LoadPack(script.Host{Lib: builtins.Standard(), Vetted: true}, bundledRuleFiles(), nil)
		errs = append(errs, loadErrs...)
		bundled.Bundled = true
		e.packs = append(e.packs, bundled)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	for _, p := range e.packs {
		e.logRules = append(e.logRules, logRulesOf(p, o.Disable)...)
	}
	return e, nil
}

func loadOwners(path string) (*source.Owners, error) {
	if path == "" {
		return nil, nil
	}
	text, err := readFileAtMost(path, maxOwnersSize)
	if err != nil {
		return nil, err
	}
	owners, err := source.ParseOwners(path, text)
	if err != nil {
		return nil, Problem{Source: path, Message: err.Error()}
	}
	return owners, nil
}

func (o *Options) settings() judge.Settings {
	return judge.Settings{Disable: o.Disable, Severity: o.Severity, App: o.App, Skip: o.Skip, Params: o.Params, Libraries: o.Libraries}
}

func logRulesOf(p *judge.Pack, disabled []string) []*rules.Rule {
	return slices.DeleteFunc(slices.Clone(p.Rules.Rules()), func(rule *rules.Rule) bool { return rule.Log == "" || slices.Contains(disabled, rule.ID) })
}

// logPattern takes a rule that has loaded.
func logPattern(rule *rules.Rule) *regexp.Regexp { return regexp.MustCompile(rule.Log) }

// reader is made anew for each run, so that its warnings are that run's.
func (e *Engine) reader(formats []read.LineFormat) (*read.Reader, error) {
	o := &e.options
	return read.New(read.Options{
		Symbols: o.Symbols, Jobs: o.Jobs, Stdin: o.Stdin, Exclude: o.Exclude, Encoding: o.Encoding, Interrupt: o.Interrupt,
		LogLines: mapped(e.logRules, logPattern), LineFormats: formats,
	})
}
