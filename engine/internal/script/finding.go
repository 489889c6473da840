package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.starlark.net/starlark"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// A reported is the value of finding(), before a hook returns it.
type reported struct {
	outcome.Finding
	// walk is the walk that the script named, if any, and dump that walk's dump.
	walk *native.Walk
	dump *native.Dump
}

var findingParams = [...]string{"id", "message", "severity", "advice", "issue", "fixed_in", "group", "walk", "source", "line", "thread", "owner", "tags", "fixed_in_release"}

func (e *env) newFinding(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var (
		f        reported
		severity = rules.Warning.String()
		walk     starlark.Value
	)
	err := starlark.UnpackArgs("finding", args, kwargs, "id", &f.Rule, "message", &f.Message, "severity??", &severity,
		"advice??", &f.Advice, "issue??", &f.Issue.ID, "fixed_in??", (*fixes)(&f.FixedIn), "group??", &f.Group,
		"walk??", &walk, "source??", &f.Source, "line??", &f.Line, "thread??", &f.Thread, "owner??", &f.Owner, "tags??", (*tagList)(&f.Tags),
		"fixed_in_release??", (*fixes)(&f.FixedInRelease))
	if err != nil {
		return nil, err
	}
	err = cmp.Or(checkID(f.Rule), f.Severity.UnmarshalText([]byte(severity)), checkFixedIn(f.FixedIn), checkFixedIn(f.FixedInRelease))
	if err != nil {
		return nil, fmt.Errorf("finding: %w", err)
	}
	if f.FixedIn+f.FixedInRelease != "" && f.Issue.ID == "" {
		return nil, errors.New("finding: fixed_in needs issue, to say what was fixed")
	}
	if walk != nil {
		if r, ok := walk.(*record); ok {
			f.walk, _ = r.value.(*native.Walk)
			f.dump = r.dump
		}
		if f.walk == nil {
			return nil, fmt.Errorf("finding: for walk, got %s, want walk", walk.Type())
		}
	}
	return kindOf[reported](e).wrap(&f, f.dump), nil
}

// textsOf takes a list of text or, as a rule's key does, one alone.
func textsOf(v starlark.Value) (texts []string, err error) {
	list, isList := v.(starlark.Iterable)
	if !isList {
		list = starlark.Tuple{v}
	}
	for item := range starlark.Elements(list) {
		text, ok := starlark.AsString(item)
		if !ok {
			return nil, fmt.Errorf("got %s, want string", item.Type())
		}
		texts = append(texts, text)
	}
	return texts, nil
}

type tagList rules.Tags

func (t *tagList) Unpack(v starlark.Value) error {
	words, err := textsOf(v)
	if err != nil {
		return err
	}
	tags, err := rules.NewTags(words...)
	*t = tagList(tags)
	return err
}

// fixes holds versions as [builtins.HasFix] takes them.
type fixes string

func (f *fixes) Unpack(v starlark.Value) error {
	versions, err := textsOf(v)
	*f = fixes(strings.Join(versions, ", "))
	return err
}

func checkFixedIn(versions string) error {
	for version := range strings.SplitSeq(versions, ", ") {
		if _, ok := builtins.CompareVersions(version, version); versions != "" && !ok {
			return fmt.Errorf("%.60q is no version; write one such as \"0.60.0\"", version)
		}
	}
	return nil
}

func checkID(id string) error {
	if id == "" || strings.ContainsFunc(id, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return fmt.Errorf("%.60q is no id; write one word, such as \"cart-closed-twice\", and then the message", id)
	}
	return nil
}

// itemsOf returns the items of a list or tuple, or any other value alone.
func itemsOf(v starlark.Value) []starlark.Value {
	switch v.(type) {
	case *starlark.List, starlark.Tuple, *recordList:
		return slices.Collect(starlark.Elements(v.(starlark.Iterable)))
	}
	return []starlark.Value{v}
}

// findingsOf reads what a hook returned.
func findingsOf(hook string, v starlark.Value) ([]*reported, error) {
	var found []*reported
	for _, item := range itemsOf(v) {
		if r, ok := item.(*record); ok {
			if f, ok := r.value.(*reported); ok {
				found = append(found, f)
				continue
			}
		}
		if item == starlark.None {
			continue
		}
		got := item.Type()
		if got != v.Type() {
			got = v.Type() + " that holds a " + got
		}
		return nil, fmt.Errorf("%s returned a %s; return None, finding(id, message) or a list of findings", hook, got)
	}
	return found, nil
}

// place returns the finding with the place of its walk, where it names no other.
func (f *reported) place() outcome.Finding {
	placed := f.Finding
	if f.walk != nil {
		placed.Thread = cmp.Or(placed.Thread, f.walk.Thread)
	}
	if f.dump != nil && placed.Source == "" {
		placed.Source, placed.Line = f.dump.Source, cmp.Or(placed.Line, f.dump.Line)
	}
	return placed
}

// A walkIndex finds a walk in its dump. Functions such as waiters return
// copies, which it knows by the parts that they share with the original.
type walkIndex struct {
	originals map[*native.Walk]int
	copies    map[walkKey]int
}

type walkKey struct {
	thread, id, lock, blockedBy string
	osID                        int
	frames                      *native.Frame
}

func keyOf(w *native.Walk) walkKey {
	key := walkKey{thread: w.Thread, id: w.ID, lock: w.Lock, blockedBy: w.BlockedBy, osID: w.OSID}
	if len(w.Frames) > 0 {
		key.frames = &w.Frames[0]
	}
	return key
}

// find returns -1 for a walk that d does not list, such as an absent lock owner's.
func (x *walkIndex) find(d *native.Dump, w *native.Walk) int {
	if x.originals == nil {
		x.originals, x.copies = map[*native.Walk]int{}, map[walkKey]int{}
		for i := len(d.Walks) - 1; i >= 0; i-- {
			x.originals[&d.Walks[i]], x.copies[keyOf(&d.Walks[i])] = i, i
		}
	}
	if i, ok := x.originals[w]; ok {
		return i
	}
	if i, ok := x.copies[keyOf(w)]; ok {
		return i
	}
	return -1
}
