package report

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/internal/source"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

func TestSARIFFitsTheOfficialSchema(t *testing.T) {
	const path = "../../../shared/sarif-schema-2.1.0.json"
	if _, err := os.Stat(path); err != nil {
		t.Skip("no SARIF schema beside the module")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	for name, r := range map[string]*engine.Report{"sample": sampleReport(), "hostile": hostileReport(hostile), "blank": hostileReport(""), "empty": {}} {
		doc, err := jsonschema.UnmarshalJSON(strings.NewReader(written(t, SARIF, r, Options{})))
		if err == nil {
			err = schema.Validate(doc)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func sarifOf(t *testing.T, r *engine.Report, o Options) sarifRun {
	t.Helper()
	var log sarifLog
	if err := json.Unmarshal([]byte(written(t, SARIF, r, o)), &log); err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func uri(l sarifLocation) string { return place(l.Physical.Artifact.URI, l.Physical.Region.StartLine) }

func TestSARIFResults(t *testing.T) {
	run := sarifOf(t, sampleReport(), Options{})
	var lines []string
	for _, r := range run.Results {
		lines = append(lines, join(" ", run.Tool.Driver.Rules[r.RuleIndex].ID, r.Level, r.Fingerprints.Triage, r.BaselineState,
			r.PartialFingerprints.LineHash, strings.Join(mapped(append(r.Locations, r.RelatedLocations...), uri), " "), count(len(r.Stacks), "stack")))
	}
	for _, n := range run.Invocations[0].Notifications {
		lines = append(lines, n.Level+" "+n.Message.Text)
	}
	golden(t, "report.sarif.txt", strings.Join(lines, "\n")+"\n")
	if run.Invocations[0].ExecutionSuccessful {
		t.Error("a run with an error is called successful")
	}
}

func TestSARIFJoinsResultsPastGitHubsLimit(t *testing.T) {
	results := sarifOf(t, largeReport(2, shownResults/2+1), Options{}).Results
	if len(results) != 2 || results[1].OccurrenceCount != shownResults/2+1 {
		t.Errorf("%d results, the first for %d findings", len(results), results[0].OccurrenceCount)
	}
}

func TestSARIFStopsAtWhatGitHubAccepts(t *testing.T) {
	r := largeReport(1, maxResults+3)
	r.Groups[0].Example = nil
	for i := range r.Findings {
		r.Findings[i].Variant = number(i)
	}
	run := sarifOf(t, r, Options{})
	if notes := run.Invocations[0].Notifications; len(run.Results) != maxResults || len(notes) != 1 || !strings.HasPrefix(notes[0].Message.Text, "3 results left out") {
		t.Errorf("%d results, and %v", len(run.Results), notes)
	}
}

func TestSARIFAlertsOutliveThePID(t *testing.T) {
	alert := func(pid, variant string, thin bool) string {
		r := &engine.Report{Summary: engine.Summary{FailOn: rules.Error}}
		add(r, engine.Group{
			Fingerprint: "v1-" + when(thin, pid), Thin: thin, Signature: "SIGSEGV", Status: engine.StatusNew,
			Rules: []engine.GroupRule{{ID: "crash", Severity: rules.Error}},
		}, 1, native.Dump{Source: "run-" + pid + "/hs_err_pid" + pid + ".log", Line: len(pid), Walks: []native.Walk{{}}})
		r.Findings[0].Variant = variant
		run := sarifOf(t, r, Options{})
		if !run.Invocations[0].ExecutionSuccessful {
			t.Error("a closed gate is called a failure to run")
		}
		return uri(run.Results[0].Locations[0]) + " " + run.Results[0].PartialFingerprints.LineHash
	}
	for _, thin := range []bool{false, true} {
		if first, again, other := alert("7", "a", thin), alert("808", "a", thin), alert("7", "b", thin); first != again || first == other {
			t.Errorf("thin %v: %s, with another pid %s, and with another variant %s", thin, first, again, other)
		}
	}
}

func TestSARIFDescribesEveryRule(t *testing.T) {
	for _, r := range []*engine.Report{sampleReport(), hostileReport(strings.Repeat("{\x00](", 2000))} {
		for _, rule := range sarifOf(t, r, Options{}).Tool.Driver.Rules {
			if n := len(rule.FullDescription.Text); n == 0 || n > maxDescriptionChars || rule.Help.Text == "" {
				t.Errorf("a description of %d characters, and the help %.40q", n, rule.Help.Text)
			}
		}
	}
}

func TestSARIFTextHoldsNoLinkOrPlaceholder(t *testing.T) {
	if got := sarifText(`\[a](0) {0}`).Text; got != `\\\[a\](0) {{0}}` {
		t.Errorf("got %s", got)
	}
}

func TestFileURI(t *testing.T) {
	for path, want := range map[string]string{
		"./logs/a b#1%.txt": "logs/a%20b%231%25.txt",
		"/var/é.log":        "file:///var/%C3%A9.log",
		"C:/src/A.cs":       "file:///C:/src/A.cs",
		"javascript:x":      "./javascript:x",
	} {
		if got := fileURI(path); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}

func TestSourcesAreFoundInTheTree(t *testing.T) {
	files := fstest.MapFS{
		"app/src/main/java/shop/Cart.java": {}, "lib/other/Cart.java": {}, ".cache/shop/Cart.java": {},
		"a/shop/Twice.java": {}, "b/shop/Twice.java": {}, "src/Orders/Ledger.cs": {},
	}
	tree := source.Tree{Files: files}
	for frame, want := range map[native.Frame]string{
		{Class: "shop.Cart$1", File: "Cart.java"}:                            "app/src/main/java/shop/Cart.java",
		{Function: "bank.Cart.run", File: "Cart.java"}:                       "",
		{Function: "shop.Twice.run", File: "Twice.java"}:                     "",
		{Function: "Orders.Ledger.Abort", File: `D:\a\src\Orders\Ledger.cs`}: "src/Orders/Ledger.cs",
	} {
		if got, ok := tree.Find(source.Path(&frame, "")); when(ok, got) != want {
			t.Errorf("%s is found at %q, want %q", frame.File, got, want)
		}
	}
	o := Options{Sources: files}
	if got := uri(sarifOf(t, sampleReport(), o).Results[1].Locations[0]); got != "app/src/main/java/shop/Cart.java:41" {
		t.Errorf("SARIF points at %s", got)
	}
	if out := written(t, GitHub, sampleReport(), o); !strings.Contains(out, "::error file=app/src/main/java/shop/Cart.java,line=41,") {
		t.Errorf("annotations:\n%s", out)
	}
}
