package signature

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/triage/triage/native"
)

// lineValues matches words that have a digit, such as ids, times and sizes, and runs of them.
var lineValues = sync.OnceValue(func() *regexp.Regexp {
	const value = `[\w-]*\d[\w-]*`
	return regexp.MustCompile(value + `(?:[.,:/ ]+` + value + `)*`)
})

// logLineKey goes by a line's own words, without the log's prefix and without values.
func logLineKey(d *native.Dump) key {
	const reach = 8 * maxTextLength
	line := cmp.Or(d.Log.Message, d.Message)
	words := strings.Join(strings.Fields(line[:min(len(line), reach)]), " ")
	words = lineValues().ReplaceAllLiteralString(words, "#")
	return key{head: "log line: " + strings.ToValidUTF8(words[:min(len(words), maxTextLength)], "")}
}
