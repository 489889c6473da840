package builtins

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func mustPattern(t testing.TB, text string) *Pattern {
	t.Helper()
	p, err := CompilePattern(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"com.acme.*", "com.acme.shop.Cart.close", true},
		{"Cart.close", "com.acme.Cart.close", false},
		{"ab*ba", "aba", false},
		{"[HelperMethodFrame]", "[HelperMethodFrame]", true},
		{"*::{lambda()#?}", "f::{lambda()#1}", true},
		{"?", "é", true},
		{`operator\*|operator\|`, "operator|", true},
		{`operator\*`, "operator()", false},
		{"*failed*", "one\nfailed\ntwo", true},
		{`re:Cart\.(close|abort)`, "com.acme.Cart.abort2", true},
	} {
		if got := mustPattern(t, c.pattern).Match(c.text); got != c.want {
			t.Errorf("%q on %q = %v", c.pattern, c.text, got)
		}
	}
	for _, bad := range []string{`^java`, `com\.acme`, `a\`, `re:(`, `re:re:a`, `Cart.(close|abort)`} {
		if _, err := CompilePattern(bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestGlobsAgreeWithRegexps(t *testing.T) {
	translate := strings.NewReplacer("*", ".*", "?", ".", ".", `\.`)
	rapid.Check(t, func(r *rapid.T) {
		glob, text := rapid.StringMatching(`[ab.*?|]{0,7}`).Draw(r, "glob"), rapid.StringMatching(`[ab.]{0,6}`).Draw(r, "text")
		if got := mustPattern(t, glob).Match(text); got != regexp.MustCompile("^("+translate.Replace(glob)+")$").MatchString(text) {
			r.Fatalf("got %v", got)
		}
	})
}

// FuzzPattern holds the promise that the rule index relies on.
func FuzzPattern(f *testing.F) {
	f.Add(`a*b|c?\*`, "cx*")
	f.Add("re:^ab+", "abb")
	f.Add("a|b", "b")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		p, err := CompilePattern(pattern)
		if err != nil || !p.Match(text) {
			return
		}
		literals, exact := p.Literals()
		if literals != nil && !slices.ContainsFunc(literals, func(l string) bool { return l == text || !exact && strings.Contains(text, l) }) {
			t.Errorf("the text matches, but has none of %q (exact: %v)", literals, exact)
		}
	})
}

func TestCompareVersions(t *testing.T) {
	ascending := [][]string{
		{"0.9.0"}, {"0.60.0-m1"}, {"0.60.0-m2", "0.60.0-M2a"}, {"0.60.0-rc1"}, {"0.60.0", "openj9-0.60.0", "v0.60", " 0.60.0 "}, {"0.100.0"},
		{"1.8.0"}, {"1.8.0_92"}, {"1.8.0_392-b08", "8u392", "jdk8u392-b08"},
		{"10.0.0-preview.7.25380"}, {"10.0.0-rc.1.25451"}, {"10.0.0-rc.2"}, {"10.0.0"}, {"10.0.2"}, {"10.0.12", "10.0.12+abcdef"},
		{"21-ea+30"}, {"21"}, {"21.0.7+6", "21.0.7+6-LTS", "jdk-21.0.7+6"}, {"21.0.7+10"}, {"21.0.7.1+1"},
	}
	for i, as := range ascending {
		for j, bs := range ascending {
			for _, a := range as {
				for _, b := range bs {
					if got, ok := CompareVersions(a, b); !ok || got != cmp.Compare(i, j) {
						t.Errorf("%q against %q = %d, %v", a, b, got, ok)
					}
				}
			}
		}
	}
	if got, ok := CompareVersions("21.0.7", "21.0.7+6"); got != 0 || !ok {
		t.Errorf("a build number counted against none: %d", got)
	}
	for _, bad := range []string{"", "master-8a1f", "0.60.x", "1_", "7a3f9c2", "99999999999999999999"} {
		if _, ok := CompareVersions(bad, "1"); ok {
			t.Errorf("%q was read", bad)
		}
	}
}

func FuzzCompareVersions(f *testing.F) {
	f.Add("1.8.0_392-b08", "21.0.7+6")
	f.Add("10.0.0-rc.1", "8u1")
	f.Fuzz(func(t *testing.T, a, b string) {
		forward, ok := CompareVersions(a, b)
		if backward, alsoOK := CompareVersions(b, a); ok != alsoOK || forward != -backward {
			t.Errorf("got %d, %v and %d, %v", forward, ok, backward, alsoOK)
		}
	})
}

func TestSuggest(t *testing.T) {
	known := []string{"id", "pc", "line", "thread", "blocked_by", "fault_address", "STACK_CORRUPT", "function", "frames"}
	for word, want := range map[string]string{
		"thraed": "thread", "blockedBy": "blocked_by", "corrupt": "STACK_CORRUPT", "func": "function", "frame": "frames",
		"lin": "line", "ID": "id", "x": "", "ip": "", "banana": "", "": "", "line": "",
	} {
		if got := Suggest(word, known); got != want {
			t.Errorf("Suggest(%q) = %q, want %q", word, got, want)
		}
	}
}

func TestSystemModules(t *testing.T) {
	for want, modules := range map[bool]string{
		true: `libc.so.6 /lib/libc-2.31.so ld-linux-x86-64.so.2 libj9vm29.so libjclse29.so libjvm.dylib C:\Windows\NTDLL.DLL
			libSystem.Native.so libsystem_kernel.dylib libstdc++.so.6 libcoreclr.so`,
		false: `libcart.so libnetty_transport.so libjavacpp.so libcrash.so sqlite-3.45-libsqlitejdbc.so`,
	} {
		for module := range strings.FieldsSeq(modules) {
			if isSystemModule(module) != want {
				t.Errorf("%s: want %v", module, want)
			}
		}
	}
	if isSystemModule("") {
		t.Error("no module is not a system module")
	}
}
