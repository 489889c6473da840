package report

import (
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

func TestGolden(t *testing.T) {
	for format, name := range map[Format]string{
		Text: "report.txt", JSONL: "report.jsonl", JUnit: "report.xml", GitHub: "report.github", Markdown: "report.md",
	} {
		golden(t, name, written(t, format, sampleReport(), Options{}))
	}
}

func TestParseFormat(t *testing.T) {
	for _, format := range Formats() {
		if got, err := ParseFormat(string(format)); got != format || err != nil {
			t.Errorf("%s gives %q, %v", format, got, err)
		}
	}
	for name, want := range map[string]string{"sarrif": `did you mean "sarif"?`, "spreadsheet": "write one of text, json"} {
		if err := Write(io.Discard, Format(name), sampleReport(), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", name, err, want)
		}
	}
}

func TestJSONReadsBack(t *testing.T) {
	want := sampleReport()
	want.Threads = nil
	want.Groups[0].Signature = "##[error] \u202e"
	got := &engine.Report{}
	if err := json.Unmarshal([]byte(written(t, JSON, want, Options{})), got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read back %+v, %v", got, err)
	}
}

func TestEveryFormatIsDeterministicAndTakesAnEmptyReport(t *testing.T) {
	for _, format := range Formats() {
		first := written(t, format, sampleReport(), Options{})
		if written(t, format, sampleReport(), Options{}) != first {
			t.Errorf("%s differs between two runs", format)
		}
		if empty := written(t, format, &engine.Report{}, Options{}); (empty == "") != (format == JSONL) {
			t.Errorf("%s of an empty report is %q", format, empty)
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("no space left")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorsAreReturned(t *testing.T) {
	for _, format := range Formats() {
		if err := Write(fullDisk{}, format, sampleReport(), Options{}); !errors.Is(err, errFull) {
			t.Errorf("%s gives %v", format, err)
		}
	}
	if err := Show(fullDisk{}, sampleDump(), Options{}); !errors.Is(err, errFull) {
		t.Errorf("Show gives %v", err)
	}
}

func TestColorOnlyAddsColor(t *testing.T) {
	colored := written(t, Text, sampleReport(), Options{Color: true})
	stripped := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(colored, "")
	if stripped == colored || stripped != written(t, Text, sampleReport(), Options{}) {
		t.Errorf("without its colour codes, the text is\n%s", stripped)
	}
}

func TestLargeReportsAreBoundedAndSaySo(t *testing.T) {
	r := largeReport(1000, 1)
	for format, want := range map[Format]string{Text: "800 more groups left out", Markdown: "800 more groups left out", GitHub: "991 more like these"} {
		if out := written(t, format, r, Options{}); len(out) > 100<<10 || !strings.Contains(out, want) {
			t.Errorf("%s has %d bytes; want few, and %q", format, len(out), want)
		}
	}
	if out := written(t, Text, r, Options{Verbose: true}); !strings.Contains(out, "shop.Job999.run") || strings.Contains(out, "...") {
		t.Error("verbose text leaves something out")
	}
}

func TestTextPrefersTheFullestMessageAndAKnownLookalike(t *testing.T) {
	r := sampleReport()
	r.Findings[r.Groups[1].Findings[0]].Message += ": in Cart.close"
	r.Groups[1].Similar = []string{"v1-aaaa", "v1-eeee"}
	out := render(func(p *printer) { p.details(0, newCatalog(r), &r.Groups[1]) })
	if strings.Count(out, "below a finally block") != 1 || !regexp.MustCompile(`(?s)in Cart.close.*\[5\] \(known\).*or as \[1\]`).MatchString(out) {
		t.Errorf("got\n%s", out)
	}
}

func TestIndex(t *testing.T) {
	groups := append(sampleReport().Groups, largeReport(1, 1200).Groups...)
	golden(t, "index.txt", render(func(p *printer) { p.index(groups, engine.Unlisted{}) }))
}

func TestOnlyTheGateMakesFailures(t *testing.T) {
	r := sampleReport()
	r.Errors = nil
	for gate, want := range map[rules.Severity]int{0: 0, rules.Error: 3, rules.Warning: 4} {
		r.Summary.FailOn = gate
		failures := strings.Count(written(t, JUnit, r, Options{}), "<failure ")
		annotations := strings.Count(written(t, GitHub, r, Options{}), "::error ")
		if want > 0 && !strings.Contains(written(t, Text, r, Options{}), "Failed: "+count(want, "group")) {
			t.Errorf("gate %d: the text does not count %d groups", gate, want)
		}
		if failures != want || annotations != want {
			t.Errorf("gate %d: %d JUnit failures and %d error annotations, want %d", gate, failures, annotations, want)
		}
	}
}

func TestMarkdownFitsAJobSummary(t *testing.T) {
	r := hostileReport(strings.Repeat(strings.Repeat("|`\u202e", 500)+"\n", 40))
	r.Groups[0].Issues = strings.Split(r.Groups[0].Note, "\n")
	for range 300 {
		r.Groups = append(r.Groups, r.Groups[0])
	}
	if n := len(written(t, Markdown, r, Options{})); n >= 1<<20 {
		t.Errorf("%d bytes", n)
	}
}

func TestMarkdownKeepsTextInCode(t *testing.T) {
	var prose []string
	fence := ""
	for line := range strings.Lines(written(t, Markdown, hostileReport(hostile), Options{})) {
		trimmed := strings.TrimSpace(line)
		switch {
		case fence == "" && strings.HasPrefix(trimmed, "```"):
			fence = strings.TrimSuffix(trimmed, "text")
		case fence != "" && strings.HasPrefix(trimmed, fence):
			fence = ""
		case fence == "":
			prose = append(prose, line)
		}
		if fence == "" && strings.HasPrefix(line, "|") && strings.Count(line, "|") != 9 {
			t.Errorf("a row has the wrong number of cells: %s", line)
		}
	}
	outside := regexp.MustCompile("`[^`\n]*`|<code>[^<`@\\[]*</code>").ReplaceAllString(strings.Join(prose, ""), "")
	if fence != "" || regexp.MustCompile("img|octocat|boom|example.com|`").MatchString(outside) {
		t.Errorf("outside code:\n%s", outside)
	}
}

// FuzzTextStaysText prints every format as if into a CI log.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{hostile, "", ":", "#", "[error]", "::error::x", strings.Repeat("word ::error::x ", 30)} {
		f.Add(seed)
	}
	command := regexp.MustCompile(`^\s*::|##[a-zA-Z]*\[`)
	ownAnnotation := regexp.MustCompile(`^::(error|warning) (file=[^:,]*,)?title=[^:,]*::`)
	acts := func(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
	f.Fuzz(func(t *testing.T, s string) {
		d := hostileDump(s)
		outputs := map[Format]string{"show": shown(t, &d, Options{})}
		for _, format := range Formats() {
			outputs[format] = written(t, format, hostileReport(s), Options{})
		}
		if n := strings.Count(outputs[GitHub], "\n"); n != 4 {
			t.Errorf("github has %d lines, want a group, an error, a warning and the summary", n)
		}
		if n := strings.Count(strings.ToLower(outputs[HTML]), "</script"); n != 2 {
			t.Errorf("html ends %d scripts", n)
		}
		for format, out := range outputs {
			for line := range strings.SplitSeq(out, "\n") {
				if format == GitHub {
					line = ownAnnotation.ReplaceAllString(line, ">")
				}
				if !utf8.ValidString(line) || strings.ContainsFunc(line, acts) || command.MatchString(line) {
					t.Errorf("%s has the line %q", format, line)
				}
			}
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	r := largeReport(20_000, 5)
	for _, format := range Formats() {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, format, r, Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAGroupLeadsWithItsNewVariant(t *testing.T) {
	r := largeReport(1, 5)
	g := &r.Groups[0]
	g.Owner, g.Example = "the cart team", nil
	g.Variants = []engine.Variant{{Variant: "pool closed", Status: engine.StatusNew, Nearest: []engine.Neighbor{
		{Fingerprint: g.Fingerprint, Variant: "card refused", Score: 0.825, Known: true},
	}}}
	for i := range 4 {
		r.Findings[i].Status, r.Findings[i].Message = engine.StatusKnown, "card refused "+number(i)
	}
	// A large run keeps some sightings without their findings.
	g.Sightings = append([]engine.Sighting{{Source: "earliest.log"}}, g.Sightings...)
	r.Summary.Findings++
	last := &r.Findings[4]
	last.Variant, last.Message = "pool closed", "pool closed"
	for format, wants := range map[Format][]string{
		Text:   {"pool closed\n             ... 4 other messages", "Seen in    " + last.Source, "83% alike"},
		JUnit:  {`5 sightings: pool closed"`, `file="` + last.Source},
		GitHub: {"::error file=" + last.Source},
		HTML:   {`"messages":["pool closed",`, `"sightings":[{"place":"` + last.Source, `"percent":83`},
		SARIF:  {`Owner: the cart team\nNearest known, 83% alike: the variant \"card refused\"`},
	} {
		out := written(t, format, r, Options{})
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}

func TestAFailureIsNamedForWhatClosesTheGate(t *testing.T) {
	r := &engine.Report{Summary: engine.Summary{FailOn: rules.Warning}}
	add(r, engine.Group{Status: engine.StatusNew, Rules: []engine.GroupRule{
		{ID: "old", Severity: rules.Error, Message: "card refused"}, {ID: "fresh", Severity: rules.Warning, Message: "pool closed"},
	}}, 1, native.Dump{Source: "logs.tar.bz2!a.log", Line: 4, Walks: []native.Walk{{}}})
	r.Findings[0].Status = engine.StatusKnown
	for format, want := range map[Format]string{JUnit: `1 sighting: pool closed"`, GitHub: "::error file=logs.tar.bz2,title=fresh "} {
		if out := written(t, format, r, Options{}); !strings.Contains(out, want) {
			t.Errorf("%s lacks %q:\n%s", format, want, out)
		}
	}
}
