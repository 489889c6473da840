package testresult

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// pastedRoots start the result files that a runner prints to its console, or that have other text above them.
var pastedRoots = []string{"<testsuite", "<testng-results", "<TestRun ", "<test-run ", "<test-results ", "<assemblies"}

func findPastedFile(line string) int {
	if !strings.Contains(line, "<") {
		return -1
	}
	at := afterPrefix(line)
	if pastedRoot(line[at:]) == "" {
		return -1
	}
	return at
}

// pastedRoot returns the name of the result file's root that starts s, after any declaration, or "".
func pastedRoot(s string) string {
	if strings.HasPrefix(s, "<?xml ") {
		_, s, _ = strings.Cut(s, "?>")
	}
	name, ok := strings.CutPrefix(s, "<")
	name = name[:strings.IndexAny(name+" ", " >")]
	if !ok || rootReports[name] == "" || name == "testcase" || name == "assembly" || name == "test-suite" {
		return ""
	}
	return name
}

// readPastedFile reads down to the root's end tag. With none, it was only a quote.
func readPastedFile(in *text.Lines, line string) *native.Dump {
	end, first := "</"+pastedRoot(line)+">", in.Number()
	var file strings.Builder
	file.WriteString(line)
	for !strings.Contains(line, end) {
		if file.Len() > text.MaxLine || !in.Next() {
			return nil
		}
		in.Claim()
		line = in.Text()
		file.WriteString("\n" + line)
	}
	in.Ignore()
	// Neither the reader nor the callback can fail.
	_ = ReadXML(strings.NewReader(file.String()), in.ReadText, func(f text.Found) error {
		if f.Dump != nil {
			f.Dump.Line = min(first+f.Line-1, in.Number())
			in.Also(f.Dump)
		}
		return nil
	})
	return nil
}
