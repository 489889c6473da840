package literal

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func randomText(r *rand.Rand, parts []string, most int) string {
	var b strings.Builder
	for range r.IntN(most + 1) {
		b.WriteString(parts[r.IntN(len(parts))])
	}
	return b.String()
}

func TestSetAgreesWithTryingEachLiteral(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "b", "ab.", "com.acme.", "É"}
	hits := 0
	for range 300 {
		entries := make([]Entry, r.IntN(64))
		for i := range entries {
			entries[i] = Entry{Literal{Op(r.IntN(5)), randomText(r, parts, 5)}, int32(i)}
		}
		set := NewSet(entries)
		for range 50 {
			text := randomText(r, parts, 12)
			got := []uint64{0}
			set.Find(text, got)
			for _, e := range entries {
				if want := e.In(text); want != (got[0]>>e.ID&1 == 1) {
					t.Fatalf("%+v in %q: want %v", e, text, want)
				} else if want && len(e.Text) >= 15 {
					hits++
				}
			}
		}
	}
	if hits == 0 {
		t.Error("no long literal ever occurred")
	}
}

func TestOfRegexp(t *testing.T) {
	for pattern, want := range map[string][]string{
		`^com\.acme\..*Pool$`: {"com.acme."},
		`gc_(heap|mark)::\w+`: {"gc_heap::", "gc_mark::"},
		`(alpha.*|\d+beta)+`:  {"alpha", "beta"},
		`(?i)DeadLock \d`:     {"deadlock "},
		`(abc)?`:              nil,
		`abc|\d`:              nil,
	} {
		var got []string
		for _, l := range OfRegexp(pattern) {
			got = append(got, l.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func FuzzOfRegexp(f *testing.F) {
	f.Add(`^a(b|cd)+e{2}`, "acdbee")
	f.Add(`x\b|(?i:y)z`, "Yz")
	f.Add(`(?i)ks\x{3c3}`, "\u212a\u017f\u03c2")
	f.Add("a\uFFFD", "a\xff")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := regexp.Compile(pattern)
		literals := OfRegexp(pattern)
		if err == nil && literals != nil && re.MatchString(text) && !slices.ContainsFunc(literals, func(l Literal) bool { return l.In(text) }) {
			t.Errorf("%q matches %q, which has none of %v", pattern, text, literals)
		}
	})
}
