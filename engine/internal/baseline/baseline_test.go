package baseline

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestAnEntryIsWidenedAfterAFewVariants(t *testing.T) {
	for _, exact := range []bool{false, true} {
		var b Baseline
		for i, variant := range strings.Fields("f e d c b a") {
			widened := b.Add(Failure{Fingerprint: "x", Rule: "r", Variant: variant, HasVariant: true, Exact: exact})
			want := i == MaxVariants && !exact
			if e := b.Entry("x"); widened != want || e.Widened != want || e.Accepts("other") != want || !e.Accepts(variant) {
				t.Errorf("exact %v, after %q: %+v", exact, variant, e)
			}
		}
	}
}

func TestAnEntryThatAcceptsAllStaysSo(t *testing.T) {
	var b Baseline
	b.Add(Failure{Fingerprint: "x", Rule: "r"})
	b.Add(Failure{Fingerprint: "x", Rule: "q", Variant: "closed", HasVariant: true})
	if e := b.Entry("x"); e.Variants != nil || !slices.Equal(e.Rules, []string{"q", "r"}) {
		t.Errorf("got %+v", e)
	}
}

// withEntry has an entry "x" with those members, or none for "-".
func withEntry(t *testing.T, members string) *Baseline {
	t.Helper()
	entry := `{"fingerprint":"x"` + strings.TrimSuffix(","+members, ",") + "}"
	if members == "-" {
		entry = ""
	}
	var b Baseline
	if err := b.UnmarshalJSON([]byte(`{"version":1,"entries":[` + entry + `]}`)); err != nil {
		t.Fatal(err)
	}
	return &b
}

func textOf(t *testing.T, b *Baseline) string {
	t.Helper()
	data, err := b.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(canonical(jsontext.Value(data)))
}

func TestMerge(t *testing.T) {
	for name, c := range map[string]struct{ base, ours, theirs, want string }{
		"added":                   {"-", "-", `"note":"a"`, `"note":"a"`},
		"removed":                 {`"note":"a"`, `"note":"a"`, "-", "-"},
		"added by both":           {"-", `"variants":["a"],"rules":["r"]`, `"variants":["b"],"rules":["q"]`, `"variants":["a","b"],"rules":["q","r"]`},
		"variants come and go":    {`"variants":["a","b"]`, `"variants":["b"]`, `"variants":["a","b","c"]`, `"variants":["b","c"]`},
		"no variant is left":      {`"variants":["a","b"]`, `"variants":["a"]`, `"variants":["b"]`, "-"},
		"widened":                 {`"variants":["a"]`, `"widened":true`, `"variants":["a","b"]`, `"widened":true`},
		"narrowed":                {``, `"variants":["a"]`, `"note":"n"`, `"variants":["a"],"note":"n"`},
		"removed, and added to":   {`"variants":["a"]`, "-", `"variants":["a","b"]`, `"variants":["b"]`},
		"removed, and noted":      {``, "-", `"note":"n"`, `"note":"n"`},
		"a note is cleared":       {`"note":"n"`, `"note":""`, `"note":"n","rules":["r"]`, `"rules":["r"]`},
		"a note is continued":     {`"note":""`, `"note":"slow"`, `"note":"slow disk"`, `"note":"slow disk"`},
		"own keys":                {`"a":1,"b":1`, `"a":2,"b":1`, `"a":1,"c":[3]`, `"a":2,"c":[3]`},
		"own keys in other order": {`"a":1,"b":1`, `"b": 1,"a":1`, "-", "-"},
	} {
		for _, sides := range [][2]string{{c.ours, c.theirs}, {c.theirs, c.ours}} {
			merged := withEntry(t, sides[0])
			conflicts := merged.Merge(withEntry(t, c.base), withEntry(t, sides[1]))
			if got, want := textOf(t, merged), textOf(t, withEntry(t, c.want)); got != want || conflicts != nil {
				t.Errorf("%s: got %s and conflicts %q, want %s", name, got, conflicts, want)
			}
		}
	}
}

func TestMergeKeepsBothNotesAndReportsAConflictOfOwnKeys(t *testing.T) {
	merged := withEntry(t, `"note":"ours","team":"a"`)
	conflicts := merged.Merge(withEntry(t, `"note":"old"`), withEntry(t, `"note":"theirs","team":"b"`))
	if got, want := textOf(t, merged), textOf(t, withEntry(t, `"note":"ours\ntheirs","team":"a"`)); got != want || !slices.Equal(conflicts, []string{`"team" of x`}) {
		t.Errorf("got %s and conflicts %q", got, conflicts)
	}
}
