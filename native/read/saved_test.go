package read_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

// A saving is one of the things that happen to a dump on its way to us. It
// returns "" for a text that it does not apply to.
type saving struct {
	name string
	do   func(text string) string
}

func eachLine(edit func(n int, line string) string) func(string) string {
	return func(text string) string {
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		for n, line := range lines {
			lines[n] = edit(n, line)
		}
		return strings.Join(lines, "\n") + "\n"
	}
}

// prefixed puts a prefix on every line, and trims it on blank ones as editors do.
func prefixed(prefix func(n int, at time.Time) string) func(string) string {
	start := time.Date(2025, 9, 30, 23, 59, 58, 0, time.UTC)
	return eachLine(func(n int, line string) string {
		p := prefix(n, start.Add(time.Duration(n)*37*time.Millisecond))
		if line == "" {
			return strings.TrimRight(p, " \t")
		}
		return p + line
	})
}

func stamped(layout string) func(string) string {
	return prefixed(func(_ int, at time.Time) string { return at.Format(layout) })
}

func constant(prefix string) func(string) string {
	return prefixed(func(int, time.Time) string { return prefix })
}

func replacing(old, with string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, old, with) }
}

func inUTF16(order binary.AppendByteOrder, mark string) func(string) string {
	return func(text string) string {
		var out []byte
		for _, unit := range utf16.Encode([]rune(mark + text)) {
			out = order.AppendUint16(out, unit)
		}
		return string(out)
	}
}

func chained(steps ...func(string) string) func(string) string {
	return func(text string) string {
		for _, step := range steps {
			if text != "" {
				text = step(text)
			}
		}
		return text
	}
}

func packed(pack func([]byte) []byte) func(string) string {
	return func(text string) string { return string(pack([]byte(text))) }
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

// withOtherLines puts a logger's lines among the dump's, unless that is a JSON document.
func withOtherLines(text string) string {
	if regexp.MustCompile(`(?m)^\s*"\w+" ?: ?[\[{]`).MatchString(text) {
		return ""
	}
	random := rand.New(rand.NewPCG(1, 2))
	return eachLine(func(n int, line string) string {
		if random.IntN(5) > 0 {
			return line
		}
		return fmt.Sprintf("2025-03-04 10:11:12,%03d INFO  [pool-2] c.a.Health - probe %d answered at once\n%s", n%1000, n, line)
	})(text)
}

func savings() []saving {
	levels := []string{"INFO", "ERROR", "WARN"}
	colour := eachLine(func(n int, line string) string {
		return "\x1b[0m\x1b[1;31m" + strings.Replace(line, " ", "\x1b[m \x1b[38;5;12m", 1) + "\x1b[K"
	})
	jenkins, crlf := stamped("[2006-01-02T15:04:05.000Z] "), replacing("\n", "\r\n")
	return []saving{
		{"CRLF", crlf},
		{"CR CR LF", replacing("\n", "\r\r\n")},
		{"bare CR", replacing("\n", "\r")},
		{"no last newline", func(text string) string { return strings.TrimRight(text, "\n") }},
		{"BOM", func(text string) string { return "\ufeff" + text }},
		{"UTF-16LE with BOM", inUTF16(binary.LittleEndian, "\ufeff")},
		{"UTF-16BE with BOM", inUTF16(binary.BigEndian, "\ufeff")},
		{"UTF-16LE", inUTF16(binary.LittleEndian, "")},
		{"UTF-16BE", inUTF16(binary.BigEndian, "")},
		{"Latin-1", func(text string) string {
			encoded, err := charmap.ISO8859_1.NewEncoder().String("café\n" + text)
			// Text with C1 controls is UTF-8 that was already taken for Latin-1 once.
			if err != nil || strings.ContainsFunc(text, func(r rune) bool { return r >= 0x80 && r < 0xa0 }) {
				return ""
			}
			return encoded
		}},
		{"tabs to four spaces", replacing("\t", "    ")},
		{"tabs to one space", replacing("\t", " ")},
		{"trailing spaces trimmed", eachLine(func(_ int, line string) string { return strings.TrimRight(line, " \t") })},
		{"trailing spaces added", eachLine(func(_ int, line string) string { return line + "  " })},
		{"colour", colour},
		{"fence", func(text string) string { return "It failed again:\n\n```text\n" + text + "\n```\n\nAny idea?\n" }},
		{"quote", constant("> ")},
		{"indent", chained(constant("    "), func(text string) string { return "It failed again:\n\n" + text })},
		{"Jenkins", jenkins},
		{"Jenkins clock", stamped("15:04:05  ")},
		{"GitHub", stamped("2006-01-02T15:04:05.0000000Z ")},
		{"gh run view", chained(stamped("2006-01-02T15:04:05.0000000Z "), constant("test (linux, 21)\tRun the tests\t"))},
		{"Kubernetes", stamped(time.RFC3339Nano + " stderr F ")},
		{"Bamboo", stamped("02-Jan-2006 15:04:05 | ")},
		{"syslog", chained(constant("host-7 java[4120]: "), stamped("Jan _2 15:04:05 "))},
		{"Compose", constant("shop-1  | ")},
		{"Ant", constant("     [java] ")},
		{"touching", constant("[java]")},
		{"BuildKit", prefixed(func(n int, _ time.Time) string { return fmt.Sprintf("#12 %.3f ", 9.9+float64(n)/100) })},
		{"line numbers", prefixed(func(n int, _ time.Time) string { return fmt.Sprintf("%6d\t", n+1) })},
		{"levels", prefixed(func(n int, _ time.Time) string { return "[" + levels[n%3] + "] " })},
		{"padded levels", prefixed(func(n int, at time.Time) string {
			return fmt.Sprintf("%s %-5s ", at.Format(time.TimeOnly), levels[n%3])
		})},
		{"thread names", prefixed(func(n int, at time.Time) string {
			return fmt.Sprintf("%s [%s] INFO c.a.Pump - ", at.Format("15:04:05.000"), []string{"main", "pool-1-thread-12", "Stream pump 3"}[n%3])
		})},
		{"stacked", chained(constant("STF "), stamped("j> 15:04:05 "), constant(" [ERR] "), stamped("[2006-01-02 15:04:05,000] Agent[0]: stderr: "), jenkins)},
		{"Docker JSON", eachLine(func(_ int, line string) string {
			return `{"log":` + jsonString(line+"\n") + `,"stream":"stderr","time":"2025-03-04T10:11:12.1Z"}`
		})},
		{"JSON log", func(text string) string {
			return `{"level":"ERROR","thread":"main","message":"it failed","output":` + jsonString(text) + "}\n"
		}},
		{"other lines", withOtherLines},
		{"other lines under a stamp", chained(withOtherLines, jenkins)},
		{"other lines around a stamp", func(text string) string {
			if withOtherLines(text) == "" {
				return ""
			}
			return withOtherLines(constant("[exec] ")(text))
		}},
		{"far into a log", func(text string) string {
			return strings.Repeat("2025-03-04 10:11:12 INFO all is well at the moment\n", 2570) + text
		}},
		{"gzip", packed(gzipped)},
		{"all at once", chained(replacing("\t", "        "), colour, constant("[java] "), jenkins, constant("> "), crlf,
			inUTF16(binary.LittleEndian, ""), packed(func(b []byte) []byte {
				return zipped(zip.Deflate, member{"a.tar.zst", zstded(tarred(member{"log", b}))})
			}))},
	}
}

var blanks = regexp.MustCompile(`(\s|\\t|\\n|\x{a0})+`)

// essence describes the dumps, less their place and their kinds of blank.
func essence(dumps []*native.Dump) string {
	var out []byte
	for _, d := range dumps {
		kept := native.Dump{
			Format: d.Format, Runtime: d.Runtime, Version: d.Version, PID: d.PID, Event: d.Event, Symptom: d.Symptom,
			Signal: d.Signal, Module: d.Module, VMState: d.VMState, Compiling: d.Compiling, Walks: d.Walks,
		}
		out = read.AppendJSON(out, &kept)
	}
	return string(out)
}

func difference(got, want string) string {
	if got == want {
		return ""
	}
	if got, want = blanks.ReplaceAllString(got, " "), blanks.ReplaceAllString(want, " "); got == want {
		return ""
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	around := func(s string) string { return s[max(0, at-60):min(len(s), at+100)] }
	return fmt.Sprintf("\n got …%s\nwant …%s", around(got), around(want))
}

// textSamples returns the UTF-8 files below the folders that hold dumps of a text format.
func textSamples(t *testing.T, maxSize int, roots ...string) map[string]string {
	samples := map[string]string{}
	for _, root := range roots {
		must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(path, ".go") || strings.Contains(filepath.ToSlash(path), "/fuzz/") {
				return err
			}
			if info, err := entry.Info(); err != nil || info.Size() > int64(maxSize) {
				return err
			}
			data, err := os.ReadFile(path)
			if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
				return err
			}
			if got := readBytes(t, data); len(got.dumps) > 0 && got.dumps[0].Format != native.FormatJSONL {
				samples[path] = strings.NewReplacer("\r\n", "\n", "\ufeff", "").Replace(string(data))
			}
			return nil
		}))
	}
	if len(samples) == 0 {
		t.Fatal("no samples")
	}
	return samples
}

// losesThreads names the logs whose traces are interleaved, under the savings
// that put a second, changing id into the prefix.
func losesThreads(path, saving string) bool {
	interleaved := strings.Contains(path, "liberty-") || strings.Contains(path, "log4j-suppressed")
	return interleaved && (saving == "line numbers" || saving == "thread names")
}

func testSavings(t *testing.T, samples map[string]string) {
	for path, text := range samples {
		if strings.Contains(path, "websphere-") {
			continue // Its threads write within one another's lines, so no reading is the right one.
		}
		want := essence(readBytes(t, []byte(text)).dumps)
		for _, s := range savings() {
			if saved := s.do(text); saved != "" && !losesThreads(path, s.name) {
				if d := difference(essence(readBytes(t, []byte(saved)).dumps), want); d != "" {
					t.Errorf("%s, saved with %s:%s", path, s.name, d)
				}
			}
		}
	}
}

func TestFixturesAsPeopleSaveThem(t *testing.T) {
	testSavings(t, textSamples(t, 100<<10, "../internal"))
}

func corpusSamples(t *testing.T) map[string]string {
	if _, err := os.Stat(corpus); err != nil {
		t.Skip("no corpus")
	}
	// The small files cover every format. TRIAGE_WHOLE_CORPUS adds the rest, for half a minute more.
	if os.Getenv("TRIAGE_WHOLE_CORPUS") == "" {
		return textSamples(t, 8<<10, corpus+"/reported", corpus+"/public", corpus+"/openj9", corpus+"/hotspot")
	}
	return textSamples(t, 1<<20, corpus+"/reported", corpus+"/public", corpus+"/openj9", corpus+"/hotspot", corpus+"/dotnet/extras", corpus+"/dotnet/reports/net10-release")
}

func TestCorpusAsPeopleSaveIt(t *testing.T) { testSavings(t, corpusSamples(t)) }

func TestOutputReadsBackUnchanged(t *testing.T) {
	for path, text := range textSamples(t, 100<<10, "../internal") {
		asJSON := func(dumps []*native.Dump) (out []byte) {
			for _, d := range dumps {
				out = append(read.AppendJSON(out, d), '\n')
			}
			return out
		}
		first := asJSON(readBytes(t, []byte(text)).dumps)
		again := readFiles(t, read.Options{}, write(t, filepath.Join(t.TempDir(), "out.jsonl"), first))
		if second := asJSON(again.dumps); !bytes.Equal(first, second) || len(again.errs) > 0 {
			t.Errorf("%s: %v%s", path, again.errs, difference(string(second), string(first)))
		}
	}
}
