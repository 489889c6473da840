package signature

import (
	"regexp"
	"strings"
	"unicode"
)

// coroutineMarker is the package of the frames that Kotlin puts between the parts of a coroutine's stack.
const coroutineMarker = "_COROUTINE"

// isGenerated reports whether a class exists only to pass a call on, under a
// name made up by a compiler or at run time.
func isGenerated(function string) bool {
	if strings.IndexByte(function, '$') >= 0 {
		for _, mark := range [...]string{
			"$$Lambda", "LambdaForm$", ".access$", "CGLIB$", "$HibernateProxy$", "$MockitoMock$", "$ByteBuddy$", "$auxiliary$", "ByGuice$$", "_$$_", "$AjcClosure",
		} {
			if strings.Contains(function, mark) {
				return true
			}
		}
		// Outer$ProxyPool is somebody's own class.
		if _, rest, _ := strings.Cut(function, "$Proxy"); rest != "" && isDigit(rest[0]) {
			return true
		}
	}
	// .NET emits methods for expression trees, for dynamic calls, and for reflection from its second call on.
	return strings.Contains(function, ".reflect.Generated") ||
		hasAnyPrefix(function, "lambda_method", "InvokeStub_", "DynamicClass.", "CallSite.Target", "generatedProxy_", "Castle.Proxies.", coroutineMarker)
}

// managedName drops the numbers that compilers and VMs put in names, which
// change from build to build: lambda$run$3, Outer$1, <Run>b__4_0, Hidden/0x7f00.
func managedName(function string) string {
	function = withoutAgentSuffix(function)
	if !hasDigit(function) {
		return function
	}
	var name strings.Builder
	name.Grow(len(function))
	for rest := function; rest != ""; {
		done := function[:len(function)-len(rest)]
		switch {
		case strings.HasPrefix(rest, "/0"):
			rest = strings.TrimLeft(rest[1:], "x0123456789abcdefABCDEF")
		case isDigit(rest[0]) && endsInCounterMark(done):
			rest = strings.TrimLeft(rest, "0123456789_")
		default:
			name.WriteByte(rest[0])
			rest = rest[1:]
		}
	}
	return name.String()
}

// AgentSuffix is what Byte Buddy adds to a method whose body it moves aside, or calls from an
// interceptor. The letters are drawn afresh in each run.
var AgentSuffix = regexp.MustCompile(`(\$(?:original|accessor)\$)[0-9A-Za-z]{7,}[0-9A-Za-z$]*$`)

func withoutAgentSuffix(function string) string {
	if strings.IndexByte(function, '$') < 0 || !strings.Contains(function, "$original$") && !strings.Contains(function, "$accessor$") {
		return function
	}
	return AgentSuffix.ReplaceAllString(function, "")
}

// CounterMarks holds what compilers and weavers write in front of a number that they make up.
var CounterMarks = [...]string{"$", "__", "|", "DisplayClass", "__Finally", "_closure", "$lambda-", "_aroundBody"}

func endsInCounterMark(s string) bool {
	for _, mark := range &CounterMarks {
		if strings.HasSuffix(s, mark) {
			return true
		}
	}
	return false
}

func hasDigit(s string) bool {
	for i := range len(s) {
		if isDigit(s[i]) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// nativeName drops template arguments, and the namespaces between which OpenJ9's
// compiler classes move: TR_RegisterCandidate became OMR::RegisterCandidate.
func nativeName(function string) string {
	for _, namespace := range [...]string{"OMR::", "J9::", "TR::", "TR_"} {
		function = strings.TrimPrefix(function, namespace)
	}
	if !strings.Contains(function, "<") || strings.Contains(function, "operator") {
		return function
	}
	depth := 0
	return strings.Map(func(r rune) rune {
		if r == '<' {
			depth++
		}
		inside := depth > 0
		if r == '>' && inside {
			depth--
		}
		if inside {
			return -1
		}
		return r
	}, function)
}

// maxTextLength bounds the words of a message in a signature, in bytes.
const maxTextLength = 300

// withoutValues replaces each number, address and node id in a message with
// "#", and keeps identifiers such as is64Bit.
func withoutValues(message string) string {
	var text strings.Builder
	for field := range strings.FieldsSeq(message) {
		if text.Len() > maxTextLength {
			break
		}
		if text.Len() > 0 {
			text.WriteByte(' ')
		}
		for field != "" && text.Len() <= maxTextLength {
			end := strings.IndexFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
			if end < 0 {
				end = len(field)
			}
			word := field[:max(end, 1)]
			field = field[len(word):]
			if isValue(word) || word == "@" {
				word = "#"
			}
			text.WriteString(word[:min(len(word), maxTextLength)])
		}
	}
	return strings.ToValidUTF8(text.String(), "")
}

func isValue(word string) bool {
	if !hasDigit(word) {
		return false
	}
	isNodeID := strings.Trim(word, "n0123456789") == ""
	isHex := len(word) >= 6 && strings.Trim(word, "0123456789abcdefABCDEF") == ""
	return isDigit(word[0]) || isNodeID || isHex
}
