package variant

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is the text up to the next space outside quotes and brackets.
type token struct {
	text string
	// head is what comes before any quote, bracket or "=": the name in name=value or Name[value].
	head     string
	endsLine bool
	// isBare says that it has only the letters a to z and digits, as most have.
	isBare bool
}

func nextToken(text string) (t token, rest string) {
	end := 0
	for end < len(text) && (text[end]-'a' < 26 || isDigit(text[end])) {
		end++
	}
	if end == 0 {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	bareEnd, headEnd := end, len(text)
	for end < len(text) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if unicode.IsSpace(r) {
			break
		}
		if r < 'a' || r > 'z' {
			enclosed := enclosedLength(text, end)
			if enclosed > 0 || r == '=' || r == '：' {
				headEnd = min(headEnd, end)
			}
			size = max(size, enclosed)
		}
		end += size
	}
	rest = text[end:]
	for rest != "" && (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r') {
		rest = rest[1:]
	}
	return token{text: text[:end], head: text[:min(headEnd, end)], endsLine: rest == "" || rest[0] == '\n', isBare: end == bareEnd}, rest
}

// enclosedLength measures the quoted or bracketed value that opens at a place in a
// token, and gives 0 if none does. One that is never closed takes the rest.
func enclosedLength(text string, at int) int {
	r, size := utf8.DecodeRuneInString(text[at:])
	inside := text[at+size:]
	switch r {
	case '"':
		return size + quotedLength(inside, `"`)
	case '\'', '`', '‘', '‚':
		if last, _ := utf8.DecodeLastRuneInString(text[:at]); !unicode.IsLetter(last) && !unicode.IsDigit(last) || isUnspaced(last) {
			return size + quotedLength(inside, "'`’‘")
		}
	case '“', '”', '„', '«', '»', '「', '『', '【', '《', '（':
		return size + quotedLength(inside, "”“»«」』】》）")
	case '[':
		// An interval, as in [0, 8).
		if end := len(inside) - len(strings.TrimLeft(inside, "0123456789,+- ")); strings.HasPrefix(inside[end:], ")") {
			return size + end + 1
		}
		return size + bracketedLength(inside, '[', ']')
	case '{':
		return size + bracketedLength(inside, '{', '}')
	case '(':
		// After a space, a parenthesis holds a remark, such as an error's reason.
		if at > 0 {
			return size + bracketedLength(inside, '(', ')')
		}
	case '<':
		if isComparison := at == 0 && (strings.HasPrefix(inside, " ") || strings.HasPrefix(inside, "=")); !isComparison {
			return size + bracketedLength(inside, '<', '>')
		}
	}
	return 0
}

// quotedLength ends a quotation only where its token ends, since values hold quotes of their own: 'O'Neil', "{"a":1}".
func quotedLength(text, closers string) int {
	for end := 0; ; {
		next := strings.IndexAny(text[end:], closers)
		if next < 0 {
			return len(text)
		}
		_, size := utf8.DecodeRuneInString(text[end+next:])
		// A folder may end in a backslash too, but then it has others.
		isEscaped := next > 0 && strings.IndexByte(text[end:end+next], '\\') == next-1
		end += next + size
		after, _ := utf8.DecodeRuneInString(strings.TrimLeft(text[end:], ".,:;!?)]>"))
		if !isEscaped && (after == utf8.RuneError || unicode.IsSpace(after) || isUnspaced(after)) {
			return end
		}
	}
}

func bracketedLength(text string, opener, closer byte) int {
	depth := 1
	for i := range len(text) {
		switch text[i] {
		case opener:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// isUnspaced reports whether a letter is of a script that puts no spaces between words.
func isUnspaced(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
