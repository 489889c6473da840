package rules

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/rules/internal/cond"
	"github.com/triage/triage/rules/internal/yamldoc"
)

// A Source is a rule file. Name is how problems and rules refer to it.
type Source struct {
	Name string
	Text []byte

	// inlineID is set if Text is a bare condition.
	inlineID string
}

// Inline returns the source of one rule of severity error, given only its condition.
func Inline(id, condition string) Source {
	return Source{Name: "-e", Text: []byte(condition), inlineID: id}
}

// Load reads rule files, and returns every mistake in them, in order. The set is
// never nil: it holds the rules that have none.
func Load(lib *builtins.Library, sources ...Source) (*Set, []Problem) {
	return load(cond.NewCompiler(lib), sources)
}

func load(compiler *cond.Compiler, sources []Source) (*Set, []Problem) {
	l := loader{compiler: compiler, byID: map[string]*Rule{}}
	var problems []Problem
	docs := parseAhead(sources)
	for _, source := range sources {
		l.file = &file{name: source.Name}
		if source.inlineID != "" {
			l.inline(source)
		} else {
			l.file.Doc = <-docs
			l.document()
		}
		problems = append(problems, problemsOf(source.Name, l.file.Doc)...)
		l.file.Root, l.file.Mistakes = nil, nil
	}
	return newSet(compiler, l.rules), problems
}

// parseAhead parses the files on another core, while the ones before are compiled.
func parseAhead(sources []Source) <-chan *yamldoc.Doc {
	docs := make(chan *yamldoc.Doc, len(sources))
	go func() {
		for _, source := range sources {
			if source.inlineID == "" {
				docs <- yamldoc.Parse(source.Text)
			}
		}
	}()
	return docs
}

// A file keeps a source's text, to place the warnings of Check.
type file struct {
	*yamldoc.Doc
	name string
}

type loader struct {
	compiler *cond.Compiler
	file     *file
	rules    []*Rule
	byID     map[string]*Rule
}

func (l *loader) inline(source Source) {
	r := &Rule{ID: source.inlineID, Severity: Error, File: source.Name, Line: 1, file: l.file}
	l.file.Doc, r.when = yamldoc.Bare(source.Text)
	l.reserveID(r, r.when.Place)
	l.compileCondition(r)
	if len(l.file.Mistakes) == 0 {
		l.rules = append(l.rules, r)
	}
}

const skeleton = `a rule file starts with "version: 1", and has a list of rules under "rules:"`

func (l *loader) document() {
	doc := l.file
	if doc.Root == nil {
		return
	}
	if doc.Root.Kind != yaml.MappingNode {
		doc.Fail(doc.Root, "%s", skeleton)
		return
	}
	pairs, readable := doc.Versioned()
	if !readable {
		return
	}
	var list *yaml.Node
	for _, p := range pairs {
		switch key := p.Key.Value; {
		case key == "rules":
			list = yamldoc.Resolve(p.Value)
		case slices.Contains(ruleKeys(), key):
			doc.Mistakes = nil // a missing version is part of this mistake
			doc.Fail(p.Key, "%s belongs to a rule; %s", key, skeleton)
			return
		default:
			doc.FailUnknownKey(p.Key, "a rule file", []string{"version", "rules"})
		}
	}
	switch {
	case list == nil:
		doc.Fail(doc.Root, "the file has no rules; %s", skeleton)
	case list.Kind == yaml.SequenceNode:
		l.compiler.ParseAhead(conditionsIn(list))
		for _, n := range list.Content {
			if len(doc.Mistakes) <= yamldoc.MaxMistakes {
				l.rule(yamldoc.Resolve(n))
			}
		}
	case !yamldoc.IsNull(list):
		doc.Fail(list, `rules must be a list; start each rule with "- id: ..."`)
	}
}

func conditionsIn(list *yaml.Node) []string {
	conditions := make([]string, 0, len(list.Content))
	for _, n := range list.Content {
		for i := 0; i+1 < len(n.Content); i += 2 {
			if n.Content[i].Value == "when" {
				conditions = append(conditions, n.Content[i+1].Value)
			}
		}
	}
	return conditions
}

func ruleKeys() []string {
	return []string{"id", "severity", "when", "log", "message", "advice", "scope", "issue", "fixed_in", "fixed_in_release", "group", "owner", "tags", "fallback", "tests"}
}

func (l *loader) rule(n *yaml.Node) {
	doc := l.file
	if n.Kind != yaml.MappingNode {
		doc.Fail(n, "a rule is a mapping with id, severity and when, not %s", yamldoc.Describe(n))
		return
	}
	before := len(doc.Mistakes)
	r := &Rule{File: doc.name, Line: n.Line, file: doc}
	pairs := doc.Pairs(n)
	var misspelt []string
	for _, p := range pairs {
		if !l.ruleKey(r, p) {
			doc.FailUnknownKey(p.Key, "a rule", ruleKeys())
			misspelt = append(misspelt, builtins.Suggest(p.Key.Value, ruleKeys()))
		}
	}
	find := func(key string) (yamldoc.Pair, bool) {
		if i := slices.IndexFunc(pairs, func(p yamldoc.Pair) bool { return p.Key.Value == key }); i >= 0 {
			return pairs[i], true
		}
		return yamldoc.Pair{}, slices.Contains(misspelt, key)
	}
	needed := [][2]string{{"id", "cart-closed-twice"}, {"severity", "error"}, {"when", "result == STACK_CORRUPT"}}
	if _, isAboutLog := find("log"); isAboutLog {
		needed = needed[:2]
		l.completeLogRule(r)
	}
	for _, required := range needed {
		if _, ok := find(required[0]); !ok {
			doc.Fail(n, "the rule has no %s; add a line such as \"%[1]s: %s\"", required[0], required[1])
		}
	}
	for _, key := range [...]string{"fixed_in", "fixed_in_release"} {
		fix, _ := find(key)
		if _, hasIssue := find("issue"); fix.Key != nil && !hasIssue {
			doc.Fail(fix.Key, "%s needs an issue, which says what was fixed; add \"issue: URL\"", key)
		}
	}
	for _, t := range [...]*template{&r.message, &r.advice, &r.group} {
		if t.source.Value != "" {
			var mistakes []cond.Note
			t.Template, mistakes = l.compiler.Template(t.source.Value, r.condition)
			l.failIn(t.source, mistakes)
		}
	}
	if len(doc.Mistakes) == before {
		l.rules = append(l.rules, r)
	}
}

// ruleKey reads one entry of a rule, and reports whether it knows the key.
func (l *loader) ruleKey(r *Rule, p yamldoc.Pair) bool {
	doc := l.file
	switch p.Key.Value {
	case "id":
		l.id(r, p)
	case "severity":
		r.Severity = Severity(1 + l.oneOf(p, severityNames[Info:]...))
	case "scope":
		r.DumpScope = l.oneOf(p, "walk", "dump") == 1
	case "log":
		l.log(r, p)
	case "when":
		l.when(r, p)
	case "message":
		r.message.source = l.prose(p)
	case "group":
		r.group.source = l.prose(p)
	case "advice":
		r.advice.source = l.prose(p)
	case "issue":
		r.Issue = l.requiredText(p)
	case "fixed_in":
		r.FixedIn = l.fixes(p, "the runtime's first release with the fix, such as 0.60.0 or 21.0.7")
	case "fixed_in_release":
		r.FixedInRelease = l.fixes(p, "the application's first release with the fix, such as 2.4.0")
	case "owner":
		r.Owner = l.requiredText(p)
	case "tags":
		var err error
		if r.Tags, err = NewTags(Setting{doc.Doc, yamldoc.Resolve(p.Value)}.Texts()...); err != nil {
			doc.Fail(p.Value, "%v", err)
		}
	case "fallback":
		r.Fallback = doc.Bool(p)
	case "tests":
		r.Tests = l.tests(yamldoc.Resolve(p.Value))
	default:
		return false
	}
	return true
}

// requiredText returns text that must not be empty.
func (l *loader) requiredText(p yamldoc.Pair) string {
	text, ok := l.file.Text(p)
	text = strings.TrimSpace(text)
	if ok && text == "" {
		l.file.Fail(p.Key, "%s is empty", p.Key.Value)
	}
	return text
}

// itemsOf pairs the key with each item of its list, or with a value that is no list.
func itemsOf(p yamldoc.Pair) (items []yamldoc.Pair) {
	list := yamldoc.Resolve(p.Value)
	if list.Kind != yaml.SequenceNode {
		return []yamldoc.Pair{p}
	}
	for _, n := range list.Content {
		items = append(items, yamldoc.Pair{Key: p.Key, Value: n})
	}
	return items
}

// fixes reads a version or a list of them, in the form that [builtins.HasFix] takes.
func (l *loader) fixes(p yamldoc.Pair, hint string) string {
	var versions []string
	for _, item := range itemsOf(p) {
		version := l.requiredText(item)
		if _, ok := builtins.CompareVersions(version, version); !ok && version != "" {
			l.file.Fail(item.Value, "%.60q is no version; write %s", version, hint)
		}
		versions = append(versions, version)
	}
	if versions == nil {
		l.file.Fail(p.Key, "%s is empty", p.Key.Value)
	}
	return strings.Join(versions, ", ")
}

func (l *loader) prose(p yamldoc.Pair) yamldoc.Scalar {
	s := yamldoc.ScalarOf(p.Value)
	text, _ := l.file.Text(p)
	s.Value = strings.TrimSpace(text)
	return s
}

// oneOf returns the index of the word that was written, or -1.
func (l *loader) oneOf(p yamldoc.Pair, words ...string) int {
	text, ok := l.file.Text(p)
	i := slices.Index(words, text)
	if ok && i < 0 {
		hint := "write " + strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
		if near := builtins.Suggest(text, words); near != "" {
			hint = "did you mean " + near + "?"
		}
		l.file.Fail(p.Value, "%.60q is no %s; %s", text, p.Key.Value, hint)
	}
	return i
}

// maxIDLength keeps ids fit for a column of a report.
const maxIDLength = 128

func (l *loader) id(r *Rule, p yamldoc.Pair) {
	r.ID = l.requiredText(p)
	if r.ID == "" {
		return
	}
	isOdd := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune("-_./:", c)
	}
	if strings.ContainsFunc(r.ID, isOdd) || r.ID[0] == '-' || len(r.ID) > maxIDLength {
		l.file.Fail(p.Value, "an id is at most %d letters, digits and any of -_./: and does not start with -, as in cart-closed-twice", maxIDLength)
	}
	l.reserveID(r, yamldoc.PlaceOf(p.Value))
}

func (l *loader) reserveID(r *Rule, at yamldoc.Place) {
	if first := l.byID[r.ID]; first != nil {
		l.file.FailAt(at, "the id %s is taken by the rule at %s:%d; choose another", r.ID, first.File, first.Line)
		return
	}
	l.byID[r.ID] = r
}

// when refuses each way in which YAML changes a condition without a word.
func (l *loader) when(r *Rule, p yamldoc.Pair) {
	doc, n := l.file, p.Value
	switch {
	case yamldoc.HasTag(n):
		doc.Fail(n, "YAML reads a leading ! as a tag and drops it; %s, or write not in place of !", yamldoc.WhenHint)
	case n.Anchor != "" || n.Kind == yaml.AliasNode:
		doc.Fail(n, "YAML reads a leading & or * as an anchor or alias, and a condition may have neither; %s", yamldoc.WhenHint)
	case n.Kind != yaml.ScalarNode:
		doc.Fail(n, "YAML reads this condition as %s; %s, with && between its tests", yamldoc.Describe(n), yamldoc.WhenHint)
	case n.Style == 0 && n.LineComment != "":
		doc.Fail(n, "YAML drops %.60q as a comment; %s, where a comment starts with //", n.LineComment, yamldoc.WhenHint)
	default:
		r.when = yamldoc.ScalarOf(n)
		l.compileCondition(r)
	}
}

func (l *loader) compileCondition(r *Rule) {
	if strings.TrimSpace(r.when.Value) == "" {
		l.file.FailAt(r.when.Place, "the condition is empty; write one such as result == STACK_CORRUPT")
		return
	}
	var mistakes []cond.Note
	r.condition, mistakes = l.compiler.Condition(r.when.Value)
	l.failIn(r.when, mistakes)
	r.UsesFinally = r.condition != nil && r.condition.UsesFinally()
}

func (l *loader) failIn(s yamldoc.Scalar, mistakes []cond.Note) {
	for _, m := range mistakes[:min(len(mistakes), yamldoc.MaxMistakes+1)] {
		l.file.FailAt(l.file.PlaceIn(s, m.Offset), "%s", m.Message)
	}
}
