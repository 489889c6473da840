// Package nearest finds the failures that are most like a given one.
//
// An [Index] lists, for each frame and word, the failures that have it. A search
// follows the rarest of those lists to a few candidates (search.go) and scores
// each in full (score.go), so its cost does not grow with the index.
package nearest

import (
	"slices"
	"strings"

	"github.com/triage/triage/engine/internal/signature"
	"github.com/triage/triage/native"
)

// stackDepth is how many frames are compared. Those further out weigh next to nothing.
const stackDepth = 32

// A Failure is a variant of a group, as far as it is compared.
type Failure struct {
	Signature, Variant string
	// Stack comes from [AppendStack]. A baseline has none.
	Stack []string
}

// AppendStack appends the functions of a walk, from the root cause outwards. Recursion counts once.
func AppendStack(stack []string, w *native.Walk) []string {
	start := len(stack)
	for i := len(w.Causes); i >= 0; i-- {
		frames := w.Frames
		if i > 0 {
			frames = w.Causes[i-1].Frames
		}
		for j := 0; j < len(frames) && len(stack)-start < stackDepth; j++ {
			f := &frames[j]
			if !f.Hidden && f.Kind != native.KindRuntime && f.Function != "" && (j == 0 || f.Function != frames[j-1].Function) {
				stack = append(stack, f.Function)
			}
		}
	}
	return stack
}

// A term numbers a frame, a class or a word.
type term int32

// noTerm stands for a frame that is not compared.
const noTerm term = -1

// An Index holds failures by their number, from 0. Its large tables have no pointers
// for the collector to follow. The zero value is empty.
type Index struct {
	frames, words map[string]term
	// names and classes are by term. What is in no class has noTerm.
	names   []string
	classes []term
	// text holds the terms of all failures, and failures says where.
	text     []term
	failures []extent
	// lists is made by the first search after an Add.
	lists *lists
}

// An extent has the bounds of a failure's parts in the text.
type extent struct{ stack, key, words, end int32 }

// parts are a failure's terms: its stack, its signature's frames, and the words of its kind and its variant.
type parts struct{ stack, key, words []term }

func (x *Index) parts(failure int32) parts {
	e := x.failures[failure]
	return parts{x.text[e.stack:e.key], x.text[e.key:e.words], x.text[e.words:e.end]}
}

// Add returns the failure's number.
func (x *Index) Add(f Failure) int32 {
	if x.frames == nil {
		x.frames, x.words = map[string]term{}, map[string]term{}
	}
	e := extent{stack: int32(len(x.text))}
	for _, function := range f.Stack[:min(len(f.Stack), stackDepth)] {
		x.addFrame(function, e.stack)
	}
	e.key = int32(len(x.text))
	head, frames := signature.Split(f.Signature)
	for function := range frames {
		x.addFrame(function, e.key)
	}
	e.words = int32(len(x.text))
	for _, text := range [...]string{head, f.Variant} {
		for word := range strings.FieldsSeq(text) {
			if t := x.word(word); !slices.Contains(x.text[e.words:], t) {
				x.text = append(x.text, t)
			}
		}
	}
	e.end = int32(len(x.text))
	x.failures, x.lists = append(x.failures, e), nil
	return int32(len(x.failures) - 1)
}

// addFrame adds to the part that starts at start.
func (x *Index) addFrame(function string, start int32) {
	t := x.frame(function)
	if part := x.text[start:]; t != noTerm && len(part) < stackDepth && !slices.Contains(part, t) {
		x.text = append(x.text, t)
	}
}

func (x *Index) frame(function string) term {
	t, known := x.frames[function]
	if known {
		return t
	}
	function = strings.Clone(function)
	switch name := signature.SteadyName(function); {
	case name == "":
		t = noTerm
	case name != function:
		t = x.frame(name)
	default:
		class := noTerm
		if end := strings.LastIndexAny(name, ".:"); end > 0 {
			// The dot keeps a class apart from the word that names it.
			class = x.word(name[:end+1])
		}
		t = x.newTerm(name, class)
	}
	x.frames[function] = t
	return t
}

func (x *Index) word(word string) term {
	t, known := x.words[word]
	if !known {
		word = strings.Clone(word)
		t = x.newTerm(word, noTerm)
		x.words[word] = t
	}
	return t
}

func (x *Index) newTerm(name string, class term) term {
	x.names, x.classes = append(x.names, name), append(x.classes, class)
	return term(len(x.names) - 1)
}

// Stack returns a failure's frames as they are compared.
func (x *Index) Stack(failure int32) []string { return x.namesOf(x.parts(failure).stack) }

// Frames is [Index.Stack] or, for a failure that has none, the frames of its signature.
func (x *Index) Frames(failure int32) []string {
	p := x.parts(failure)
	if len(p.stack) == 0 {
		return x.namesOf(p.key)
	}
	return x.namesOf(p.stack)
}

func (x *Index) namesOf(terms []term) []string {
	names := make([]string, len(terms))
	for i, t := range terms {
		names[i] = x.names[t]
	}
	return names
}

// FramesOnlyIn returns the innermost frames that one failure has and another lacks.
// If either has no stack, it goes by the signatures.
func (x *Index) FramesOnlyIn(failure, other int32, limit int) []string {
	a, b := x.parts(failure), x.parts(other)
	own, others := a.stack, b.stack
	if len(own) == 0 || len(others) == 0 {
		own, others = a.key, b.key
	}
	return x.onlyIn(own, others, limit)
}

// WordsOnlyIn is like [Index.FramesOnlyIn], for the words of the kind of failure and of the variant.
func (x *Index) WordsOnlyIn(failure, other int32, limit int) []string {
	return x.onlyIn(x.parts(failure).words, x.parts(other).words, limit)
}

func (x *Index) onlyIn(own, others []term, limit int) []string {
	var names []string
	for _, t := range own {
		if len(names) < limit && !slices.Contains(others, t) {
			names = append(names, x.names[t])
		}
	}
	return names
}
