package read

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// The reports that triage writes quote failures, but are no evidence of any.

// reportHead matches the start of a JSON report or shard, a baseline, and a SARIF, JUnit, Markdown or HTML report.
var reportHead = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)\A\x{feff}?\s*(?:` +
		`\{\s*"schema":\s*\d+,\s*"(?:summary|shard)":\s*\{` +
		`|\{\s*"version":\s*\d+,\s*"entries":\s*\[\s*\{\s*"fingerprint"` +
		`|\{\s*"\$schema":\s*"[^"]*sarif[^"]*",.{0,100}"driver":\s*\{\s*"name":\s*"triage"` +
		`|<\?xml[^>]*>\s*<testsuites name="triage" tests="\d+" failures="\d+" errors="\d+" skipped="\d+">\s*<testsuite name="triage"` +
		`|## Triage\s+\*\*` +
		`|<!doctype html>.*<title>Triage)`)
})

func isReport(head []byte) bool {
	const reach = 2 << 10
	start := bytes.TrimLeft(head[:min(len(head), reach)], "\ufeff \t\r\n")
	return len(start) > 0 && strings.IndexByte("{#<", start[0]) >= 0 && reportHead().Match(start)
}

// reportLine matches the line that starts a part of the text report, a finding in
// JSON lines, and an annotation for GitHub. These also stand among other text, in a job's log.
var reportLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\[\d+\] \w+ .*\d sightings?\b.* v\d+:\S+` +
		`|(?:^Groups(?: \(the first .*)?|Threads that did not move \(.*|In the baseline but not seen \(.*)$` +
		`|\{"rule":".*","fingerprint":"v\d+:.*\}` +
		`|::(?:error|warning|notice) .*title=.*\d sightings?\)::`)
})

func reportFormat() text.Format {
	return text.Format{
		Anchors: []string{" sighting", "\nGroups", "did not move (", "but not seen (", `{"rule":"`},
		JSON:    true,
		Quotes:  true,
		Burst:   true,
		Begins: func(line string) int {
			if match := reportLine().FindStringIndex(line); match != nil {
				return match[0]
			}
			return -1
		},
		Read: func(in *text.Lines) (*native.Dump, error) {
			in.Ignore()
			// In the text report, all but a part's first line is indented.
			for isText := strings.IndexByte("{:", in.Text()[0]) < 0; isText && in.Next() && (in.Text() == "" || in.Text()[0] == ' '); {
				in.Claim()
			}
			return nil, nil
		},
	}
}
