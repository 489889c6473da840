package text_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// report is a format that runs from "BEGIN" to "END", and whose lines start with
// "item". The dump's Problems are its lines.
func report() text.Format {
	return text.Format{
		Name:    "report",
		Anchors: []string{"BEGIN"},
		Begins:  func(line string) int { return strings.Index(line, "BEGIN") },
		Read: func(in *text.Lines) (*native.Dump, error) {
			d := &native.Dump{Problems: []string{in.Intern(in.Text())}}
			for in.Next() && !strings.HasPrefix(in.Text(), "BEGIN") {
				if line := strings.TrimSpace(in.Text()); strings.HasPrefix(line, "item") || line == "END" {
					in.Claim()
					if line == "END" {
						return d, nil
					}
					d.Problems = append(d.Problems, in.Text())
				}
			}
			d.Truncated = in.AtEOF()
			return d, nil
		},
	}
}

func describe(dumps []*native.Dump) string {
	var parts []string
	for _, d := range dumps {
		parts = append(parts, fmt.Sprintf("%d:%s", d.Line, strings.Join(d.Problems, "|")))
	}
	return strings.Join(parts, " ")
}

func scan(r io.Reader, formats ...text.Format) (found []text.Found, err error) {
	err = text.NewSet(formats...).Scan(text.Input{Reader: r}, func(f text.Found) error {
		found = append(found, f)
		return nil
	})
	return found, err
}

func TestReadersGetCleanLines(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"plain", "x\nBEGIN\n  item 1\nEND\n", "2:BEGIN|  item 1"},
		{"two dumps", "BEGIN a\nitem 1\nBEGIN b\nitem 2", "1:BEGIN a|item 1 3:BEGIN b|item 2"},
		{"bare CR", "x\rBEGIN\ritem 1\r", "2:BEGIN|item 1"},
		{"a progress bar is one line", "x\n1%\r2%\r3%\nBEGIN\nitem\n", "3:BEGIN|item"},
		{"Latin-1", "BEGIN\nitem caf\xe9 \x80\n", "1:BEGIN|item café €"},
		{"modified UTF-8", "BEGIN\nitem \xed\xa0\xbd\xed\xbb\x92 é\n", "1:BEGIN|item 🛒 é"},
		{"a hole", "\x00\x00\x00\x00\x00BEGIN\nitem\n", "1:BEGIN|item"},
		{"escapes", "\x1b[8mha:////4A==\x1b[0mBE\x1b[1mGIN\n\x1b]0;title\a\x1b(Bitem\x1b\nitem 2\n", "1:BEGIN|item|item 2"},
		{"no-break spaces", "BEGIN\n\u00a0\u00a0item ©\n", "1:BEGIN|  item ©"},
		{"indent under a prefix", "[9:00:01] BEGIN\n[10:00:02]   item\n[10:00:02]\n[10:00:03] item\n", "1:BEGIN|  item|item"},
		{"a logger's prefix on the first line only", "12:00:01 ERROR [main] c.a.Job - BEGIN\nitem 1\n12:00:02 item 2\n", "1:BEGIN|item 1|item 2"},
		{"text is not taken for a prefix", "note BEGIN\nitem item\n", "1:BEGIN|item item"},
		{"interleaved", "t1 | BEGIN of a\nt2 | BEGIN of b\nt2 | item b\nt1 | item a\nt1 | END\nt2 | item c\n", "1:BEGIN of a|item a 2:BEGIN of b|item b|item c"},
		{"a counter is no thread", "7 BEGIN a\n8 item a\n8 item b\n9 BEGIN c\n10 item c\n", "1:BEGIN a|item a|item b 4:BEGIN c|item c"},
		{"JSON record", "x\n" + `{"m":"C:\\new","s":"BEGIN\r\n\titem \u00e9\n"}` + "\nBEGIN\n", "2:BEGIN|\titem é 3:BEGIN"},
		{"JSON in JSON", `{"log":"{\"s\":\"BEGIN\\nitem\"}\n"}`, "1:BEGIN|item"},
		{"syslog", "Mar  4 10:11:12 h j: BEGIN#012#011item\n", "1:BEGIN|\titem"},
		{"the gap ends it", "BEGIN\n" + strings.Repeat("x\n", 50) + "item\n", "1:BEGIN"},
		{"within the gap", "BEGIN\n" + strings.Repeat("x\n", 49) + "item\n", "1:BEGIN|item"},
	} {
		dumps, errs := text.ReadAll([]byte(c.input), report())
		if got := describe(dumps); got != c.want || errs != nil {
			t.Errorf("%s: got %q %v, want %q", c.name, got, errs, c.want)
		}
	}
}

// Readers keep parts of lines here, so this also shows that no buffer is reused under them.
func TestLargeInput(t *testing.T) {
	var input strings.Builder
	var want []string
	for n, line := 0, 1; n < 40; n++ {
		filler := n * n * 17
		input.WriteString(strings.Repeat("nothing to see here\n", filler))
		fmt.Fprintf(&input, "BEGIN\nitem %d\nEND\n", n)
		want = append(want, fmt.Sprintf("%d:BEGIN|item %d", line+filler, n))
		line += filler + 3
	}
	if dumps, _ := text.ReadAll([]byte(input.String()), report()); describe(dumps) != strings.Join(want, " ") {
		t.Errorf("got %s", describe(dumps))
	}
}

func TestHowInputArrivesDoesNotMatter(t *testing.T) {
	pieces := []string{"BEGIN", "item é", "END", "\n", "\n", "\r\n", "12:00:01 ", "t1 ", "t2 ", "\x1b[0m", " ", "x", "\xe9"}
	rapid.Check(t, func(t *rapid.T) {
		input := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 200).Draw(t, "pieces"), "")
		whole, _ := text.ReadAll([]byte(input), report())
		found, err := scan(iotest.OneByteReader(strings.NewReader(input)), report())
		var trickled []*native.Dump
		for _, f := range found {
			trickled = append(trickled, f.Dump)
		}
		if err != nil || describe(trickled) != describe(whole) {
			t.Fatalf("byte by byte %q %v, whole %q", describe(trickled), err, describe(whole))
		}
	})
}

func TestEveryAnchorIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		letters := rapid.SampledFrom([]rune("ab "))
		anchors := rapid.SliceOfN(rapid.StringOfN(letters, 4, 9, -1), 1, 4).Draw(t, "anchors")
		lines := rapid.SliceOf(rapid.StringOfN(letters, 0, 60, -1)).Draw(t, "lines")
		var got, want []string
		text.ReadAll([]byte(strings.Join(lines, "\n")), text.Format{Anchors: anchors, Begins: func(line string) int {
			got = append(got, strings.Clone(line))
			return -1
		}})
		for _, line := range lines {
			if slices.ContainsFunc(anchors, func(a string) bool { return strings.Contains(line, a) }) {
				want = append(want, line)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("offered %q, want %q", got, want)
		}
	})
}

func TestLinesAboveAndForeign(t *testing.T) {
	var above []string
	other := text.Format{Name: "other", Anchors: []string{"OTHER"}, Begins: func(line string) int { return strings.Index(line, "OTHER") }}
	other.Read = func(in *text.Lines) (*native.Dump, error) {
		for n := 1; ; n++ {
			line, ok := in.Before(n)
			if !ok {
				break
			}
			above = append(above, line)
		}
		in.ClaimBefore(2)
		for in.Next() && !in.Foreign() {
			in.Claim()
		}
		return &native.Dump{}, nil
	}
	dumps, _ := text.ReadAll([]byte("> far\n> BEGIN\n> END\n> a\n> b\n> c\n> OTHER\n> x\n> BEGIN\n"), report(), other)
	if got := describe(dumps); got != "2:BEGIN 5: 9:BEGIN" || !slices.Equal(above, []string{"c", "b", "a"}) {
		t.Errorf("got %q, above %q", got, above)
	}
}

func TestRefusedLinesGoToOthersButNotBack(t *testing.T) {
	readings := 0
	greedy := report()
	greedy.Name, greedy.Read = "greedy", func(in *text.Lines) (*native.Dump, error) {
		readings++
		_, err := io.Copy(io.Discard, in.Rest())
		return nil, err
	}
	dumps, _ := text.ReadAll([]byte(strings.Repeat("BEGIN\nEND\n", 100)), greedy, report())
	if len(dumps) != 100 || readings != 1 {
		t.Errorf("%d dumps, after %d refusals", len(dumps), readings)
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestLongLineIsReportedAndSkipped(t *testing.T) {
	found, err := scan(io.MultiReader(strings.NewReader("x\n"), io.LimitReader(endless('y'), text.MaxLine+1<<20), strings.NewReader("\nBEGIN\n")), report())
	if err != nil || len(found) != 2 || found[0].Line != 2 || !strings.Contains(found[0].Err.Error(), "64 MiB") || found[1].Dump.Line != 3 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestBrokenInputMarksOnlyTheDumpItCuts(t *testing.T) {
	broken := errors.New("broken")
	found, err := scan(io.MultiReader(strings.NewReader("BEGIN\nEND\nBEGIN\nitem 1"), iotest.ErrReader(broken)), report())
	if !errors.Is(err, broken) || len(found) != 2 || found[0].Cut || !found[1].Cut || len(found[1].Dump.Problems) != 2 {
		t.Errorf("got %+v, %v", found, err)
	}
}

func TestIsBinary(t *testing.T) {
	for head, want := range map[string]bool{
		"":                                  false,
		"plain\ttext\x1b[0m\r\n":            false,
		strings.Repeat("\x00", 900) + "log": false,
		"\x7fELF\x02\x01\x01\x00\x00\x00\x03\x00>\x00\x01":                            true,
		"\x03\x01\x01shop.CartTes\xf4" + strings.Repeat("\tat a.B.c(B.java:1)\n", 20): true,
		"\x01\x00\x00\x00\x00\x00\x00\x50" + strings.Repeat("a container logs ", 20):  false,
	} {
		if got := text.IsBinary([]byte(head)); got != want {
			t.Errorf("IsBinary(%.20q) = %v", head, got)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte("[1:02:03] t1 INFO BEGIN\r\n[1:02:04] t2 WARN item \x1b[0m\xe9\nEND\r"))
	f.Add([]byte(`{"log":"BEGIN\n\titem\n"}` + "\n#012#011 \\n\\tat "))
	f.Add([]byte("\xff\xfeB\x00E\x00G\x00I\x00N\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		dumps, _ := text.ReadAll(data, report())
		for _, d := range dumps {
			if all := strings.Join(d.Problems, ""); d.Line < 1 || strings.ContainsAny(all, "\r\n\x1b") || all != strings.ToValidUTF8(all, "") {
				t.Errorf("line %d: %q", d.Line, d.Problems)
			}
		}
	})
}
