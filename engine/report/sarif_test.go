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
			when(len(r.Suppressions) > 0, "suppressed"), strings.Join(mapped(append(r.Locations, r.RelatedLocations...), uri), " "), count(len(r.Stacks), "stack")))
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
	results := sarifOf(t, largeReport(2, maxResults/2+1), Options{}).Results
	if len(results) != 2 || results[1].OccurrenceCount != maxResults/2+1 {
		t.Errorf("%d results, the first for %d findings", len(results), results[0].OccurrenceCount)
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
