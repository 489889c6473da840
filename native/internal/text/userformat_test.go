package text

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func TestAUsersStartIsFoundByItsShapes(t *testing.T) {
	const log = "up\nkErNeL OOPS here\nfatal error: x\npanic: y\nE12 z\nÉCHEC total\nweb-1 | [BAD] 7\n12 FAIL\n404 gone\nОШИБКА\ndown\n"
	for pattern, want := range map[string]struct {
		dumps int
		slow  bool
	}{
		`(?i)kernel oops`:        {1, false},
		`^(panic|fatal error): `: {2, false},
		`(?i)échec|FATAL`:        {2, false},
		`(?i)ошибка`:             {1, false},
		`(panic: )?fatal`:        {1, false},
		`panic|^E\d+`:            {2, false},
		`^[EW]\d{2} `:            {1, false},
		`^\[[A-Z]+\] `:           {1, false},
		`^\d+ FAIL`:              {1, false},
		`^\d{3} `:                {1, true},
		`^\S+$`:                  {6, true},
	} {
		read := func([]string) ([]*native.Dump, error) { return []*native.Dump{{}}, nil }
		start := regexp.MustCompile(pattern)
		dumps, _ := ReadAll([]byte(log), UserFormat([]LineFormat{{Start: start, Read: read}}))
		if slow := IsSlow(start, true); len(dumps) != want.dumps || slow != want.slow {
			t.Errorf("%s: got %d dumps, and IsSlow is %v", pattern, len(dumps), slow)
		}
	}
}

func TestAUsersStartIsAnchoredAfterAPrefix(t *testing.T) {
	const stamp = "2026-10-01T10:00:00.123456789Z "
	for _, prefix := range []string{
		stamp, stamp + "stderr F ", "2026-10-01T10:00:00.1+02:00 stdout F ", stamp + "01O ", "[pod/web-1/app] " + stamp, "web-1  | " + stamp, "build\ttest\t" + stamp, "#12 3.456 ",
	} {
		var got []string
		read := func(lines []string) ([]*native.Dump, error) {
			got = append(got, lines...)
			return []*native.Dump{{}}, nil
		}
		log := prefix + strings.Join([]string{"up", "HALT 1", "  in a.b", "after 3 HALT 2\n"}, "\n"+prefix)
		_, _ = ReadAll([]byte(log), UserFormat([]LineFormat{{Start: regexp.MustCompile(`^HALT \d`), More: regexp.MustCompile(`^\s+in `), Read: read}}))
		if !slices.Equal(got, []string{"HALT 1", "  in a.b"}) {
			t.Errorf("after %q: got %q", prefix, got)
		}
	}
}

func TestTheSearchFindsWhatTryingEveryLineDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, parts ...string) (text string) {
		for range random.IntN(most + 1) {
			text += parts[random.IntN(len(parts))]
		}
		return text
	}
	for range 1000 {
		patterns := make([]*regexp.Regexp, 1+random.IntN(2)*random.IntN(40))
		for i := range patterns {
			patterns[i] = regexp.MustCompile(some(5, "^", "$", "|", "E", "é", "abab", "(?i)", `\b`, `\d`, `\d+`, `\s`, `[Ea]{2,}`, `[A-Z]`, "a?", ".", "(ab|1)+", "(ab|E|^1)", "(|é)", `\[`, " ", `\n`))
		}
		var want, got [][2]int
		text := "\n"
		for range 20 {
			line := some(6, "E", "e", "É", "é", "ab", "abab", "AB", "1", " ", "[")
			for i, pattern := range patterns {
				if pattern.MatchString(line) {
					want = append(want, [2]int{len(text) - 1, i})
				}
			}
			text += line + "\n"
		}
		for at, i := range SearchFor(patterns)(text) {
			got = append(got, [2]int{at, i})
		}
		slices.SortFunc(got, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, want %v", patterns, strings.Split(text, "\n"), got, want)
		}
	}
}
