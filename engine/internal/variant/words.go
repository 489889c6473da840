package variant

import (
	"strings"
	"unicode"
)

// maxWordBytes is more than any word or class name, and less than most data.
const maxWordBytes = 160

// A context is what the tokens so far lead one to expect.
type context struct {
	// word and earlier are the last two tokens, kept or not.
	word, earlier string
	// label is set after "name:", and through a list that follows one.
	label        bool
	equals, path bool
	// value is set after any, not just a number, or the next word would hang on which value it is.
	value bool
	// quoting is set to the end of the line, after a label such as "input:".
	quoting bool
}

// wordOf returns a token's word, or "" for a value, and moves the context past it.
func (s shaper) wordOf(t token, c *context) string {
	word, isCode, isPath := t.head, false, false
	if !t.isBare {
		word = strings.TrimRight(strings.TrimLeft(word, "("), ".,:;!?)")
		isCode, isPath = isClassName(word) || isConstant(word), strings.ContainsAny(t.text, `/\`)
	}
	written := word
	isCode = isCode || s.keepsNames && isName(word)
	isListed := c.label && strings.HasSuffix(t.text, ",")
	isLabel := strings.HasSuffix(t.text, ":") && !isCode
	// A folder's name with spaces in it, as in C:\My Old Files\a.
	isInPath := c.path && word != "" && unicode.IsUpper(rune(t.text[0]))
	switch {
	case len(word) > maxWordBytes, c.quoting, strings.HasSuffix(t.text, "=="):
		word = ""
	case isCode:
	case !t.isBare && strings.ContainsFunc(word, isUnspaced) && !isPath:
		word = strings.Map(keepUnspaced, word)
	case !isPlainWord(word), c.value && (isUnit(word) || isCapitals(word)), isInPath:
		word = ""
	case s.keepsNames:
	case c.equals, isListed, c.label && t.endsLine, c.expectsName() && !isGrammar(word), isLiteral(word, c.word),
		t.text[0] == '(' && strings.Contains(t.text, ")"):
		word = ""
	}
	if c.value {
		word = singular(word)
	}
	endsClause := t.text == "" || strings.IndexByte(".,:;", t.text[len(t.text)-1]) >= 0
	*c = context{
		word:    written,
		earlier: c.word,
		label:   isLabel || isListed,
		quoting: (c.quoting || isLabel && introducesData(written) && !s.keepsNames) && !t.endsLine,
		equals:  t.text == "=" || t.text == "->" || t.text == "=>",
		value:   word == "" && !endsClause,
		path:    (isPath || isInPath) && !strings.ContainsAny(t.text[len(t.text)-1:], `.,:;)]'"`),
	}
	return word
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func keepUnspaced(r rune) rune {
	if isUnspaced(r) {
		return r
	}
	return -1
}

// isPlainWord takes letters alone. Ids, hosts and paths have digits, hyphens, dots or
// slashes, and the few that do not are told by their capitals or their want of vowels.
func isPlainWord(word string) bool {
	letters, capitals, hexDigits, vowels := 0, 0, 0, 0
	for _, r := range word {
		switch {
		case 'a' <= r && r <= 'z':
		case r == '\'' || r == '’' || unicode.IsMark(r):
			continue
		case !unicode.IsLetter(r):
			return false
		case unicode.IsUpper(r):
			capitals++
		}
		letters++
		switch lower := r | ' '; {
		case lower == 'a' || lower == 'e':
			hexDigits, vowels = hexDigits+1, vowels+1
		case 'b' <= lower && lower <= 'f':
			hexDigits++
		case lower == 'i' || lower == 'o' || lower == 'u' || lower == 'y' || r > unicode.MaxASCII:
			vowels++
		}
	}
	switch {
	case letters >= 4 && vowels == 0, letters >= 6 && hexDigits == letters:
		return false
	case isUnpronounceable(word):
		return false
	case capitals == letters:
		// A state, such as CLOSED, is longer than a code, such as EUR.
		return letters >= 4 && !isDateWord(word)
	}
	return (capitals <= 1 || 3*capitals <= letters) && !isDateWord(word) && word != "localhost"
}

// isUnpronounceable finds five consonants in a row. A capital after a small letter begins another word.
func isUnpronounceable(word string) bool {
	consonants, last := 0, ' '
	for _, r := range word {
		switch {
		case r > unicode.MaxASCII || strings.ContainsRune("aeiouy", r|' '):
			consonants = 0
		case unicode.IsUpper(r) && unicode.IsLower(last):
			consonants = 1
		default:
			consonants++
		}
		if consonants == 5 {
			return true
		}
		last = r
	}
	return false
}

// isCapitals matches the time zone after a time, among others.
func isCapitals(word string) bool { return !strings.ContainsFunc(word, unicode.IsLower) }

// isConstant matches an enum's member, such as TASK_FAILED.
func isConstant(word string) bool {
	return strings.Contains(word, "_") && strings.Trim(word, "_") == word &&
		!strings.ContainsFunc(word, func(r rune) bool { return (r < 'A' || r > 'Z') && r != '_' })
}

// isClassName matches java.io.IOException, and no host or file: those end in lower case, or in capitals alone.
func isClassName(word string) bool {
	class := word[strings.LastIndexByte(word, '.')+1:]
	if strings.Count(word, ".") < 2 || class == "" || !unicode.IsUpper(rune(class[0])) || isCapitals(class) {
		return false
	}
	// A package may have a version, as in api.v2. Other numbers are made up at run time.
	last := '.'
	for _, r := range word {
		if !unicode.IsLetter(r) && r != '.' && r != '$' && (last != 'v' || !unicode.IsDigit(r)) {
			return false
		}
		last = r
	}
	return true
}

// isName matches what a script may call a failure by: a function, a rule's id, an issue's or a fingerprint.
func isName(word string) bool {
	switch {
	case strings.HasPrefix(word, "v1:"):
		return true
	case word == "" || isDigit(word[0]) || strings.ContainsAny(word, `/\@`) || isDateWord(word):
		return false
	case strings.Contains(word, ".") || strings.Contains(word, "::"):
		return strings.ContainsFunc(word, unicode.IsUpper)
	}
	return strings.ContainsFunc(word, unicode.IsLetter) && !strings.ContainsFunc(word, unicode.IsDigit) && !isPlainWord(word)
}

// expectsName reports whether the next token is a host or an id, however plain it looks.
func (c *context) expectsName() bool {
	switch c.word {
	case "host", "Host", "hostname", "Hostname", "server", "Server", "node", "Node", "broker", "Broker", "peer", "pod", "Pod", "topic", "Topic", "resolve",
		"id", "Id", "ID", "uuid", "UUID", "guid", "GUID", "named", "username", "Username":
		return true
	case "to":
		return strings.HasPrefix(strings.ToLower(c.earlier), "connect") || c.earlier == "reconnect"
	case "key", "name", "code", "number", "reference":
		return c.earlier == "with" || c.earlier == "for" || c.earlier == "Duplicate"
	}
	return false
}

// isGrammar tells "host is down" from "host billing is down".
func isGrammar(word string) bool {
	switch word {
	case "is", "was", "has", "had", "does", "did", "must", "should", "can", "cannot", "could", "may", "will", "not", "already",
		"a", "an", "the", "and", "or", "at", "by", "for", "from", "in", "of", "on", "to", "with", "failed", "refused", "timed", "closed", "missing", "required":
		return true
	}
	return false
}

// introducesData matches the labels that are followed by what was given, and not by a reason.
func introducesData(label string) bool {
	switch strings.ToLower(label) {
	case "string", "input", "key", "path", "file", "directory", "url", "uri":
		return true
	}
	return false
}

// isLiteral tells "order null is late" from "must not be null".
func isLiteral(word, previous string) bool {
	switch word {
	case "null", "true", "false", "True", "False", "Infinity":
		return previous != "be" && previous != "is" && previous != "not"
	}
	return false
}

// isUnit matches the words that change with the number before them.
func isUnit(word string) bool {
	switch strings.TrimSuffix(strings.ToLower(word), "s") {
	case "", "n", "m", "u", "µ", "h", "hr", "d", "nano", "micro", "milli", "msec", "sec", "min", "am", "pm",
		"nanosecond", "microsecond", "millisecond", "second", "minute", "hour", "day", "week", "month", "year",
		"b", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "bit", "byte", "char", "character",
		"time", "attempt", "try", "trie", "retry", "retrie", "item", "element", "entry", "entrie", "row", "record", "error", "failure", "file", "thread":
		return true
	}
	return false
}

// singular gives "1 job" and "2 jobs" one word. It knows its nouns, as a verb may follow a number too.
func singular(word string) string {
	switch noun := strings.TrimSuffix(word, "s"); noun {
	case "argument", "arg", "parameter", "column", "line", "field", "value", "result", "object", "message", "event", "request", "connection",
		"job", "task", "node", "replica", "partition", "page", "user", "order", "test", "violation":
		return noun
	}
	return word
}

func isDateWord(word string) bool {
	if len(word) > 1 && isCapitals(word) {
		word = word[:1] + strings.ToLower(word[1:])
	}
	switch word {
	case "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Sept", "Oct", "Nov", "Dec",
		"January", "February", "March", "April", "June", "July", "August", "September", "October", "November", "December",
		"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday":
		return true
	}
	return false
}
