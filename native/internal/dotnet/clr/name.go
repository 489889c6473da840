// Package clr holds what the .NET readers share: one spelling for each method,
// the frame types that names decide, and the runtime's version numbers.
package clr

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// maxNameNesting bounds generated names inside one another, such as the state
// machine of a lambda in top-level code. Deeper ones keep their spelling.
const maxNameNesting = 8

// Frame returns the frame for a method as any .NET tool prints it, with or
// without its parameter list. The frame's strings may be parts of text.
func Frame(text string) native.Frame {
	name, parameters := CutParameters(text)
	function, finally := normalise(name)
	frame := native.Frame{Function: function, Descriptor: parameters}
	frame.Class, frame.Method = splitMethod(function)
	classify(&frame)
	if finally {
		frame.Type = native.FrameFinally
	}
	return frame
}

// Function returns the model's name for a method, given without parameters.
func Function(name string) string {
	function, _ := normalise(name)
	return function
}

// MemberName returns the name by which IL calls the method in text: without its
// class, an explicit interface, type arguments and parameters.
func MemberName(text string) string {
	name, _ := CutParameters(text)
	if strings.HasSuffix(name, "]") {
		name = withoutTypeArguments(name)
	}
	// Only a generated name has an angle bracket after its last dot.
	_, member := splitMethod(name)
	return member
}

// CutParameters splits "Type.Method(Int32)" before the parenthesis.
func CutParameters(text string) (name, parameters string) {
	if i := strings.IndexByte(text, '('); i >= 0 {
		// The name of an explicit interface can hold a tuple: "IList<(A,B)>.Add(…)".
		if i > 0 && (text[i-1] == '<' || text[i-1] == ',') {
			i = max(i, indexOutsideAngles(text, "("))
		}
		return text[:i], text[i:]
	}
	return text, ""
}

func splitMethod(function string) (class, method string) {
	i := strings.LastIndexByte(function, '.')
	if i > 0 && function[i-1] == '.' { // ".ctor"
		return function[:i-1], function[i:]
	}
	if i <= 0 {
		return "", function
	}
	return function[:i], function[i+1:]
}

// TypeName returns the model's name for a type, such as an exception's.
func TypeName(name string) string {
	return strings.ReplaceAll(withoutTypeArguments(name), "+", ".")
}

// normalise also reports whether the method is an iterator's finally block.
func normalise(name string) (function string, finally bool) {
	function = name
	if strings.ContainsAny(name, "<[`+$") {
		function, finally = fromSegments(withoutTypeArguments(name))
	}
	// A global or dynamic method has no class, and each tool invents its own.
	class, rest, _ := strings.Cut(function, ".")
	switch class {
	case "", "<Module>", "DynamicClass", "dynamicClass":
		function = rest
	case "DomainNeutralILStubClass", "DomainBoundILStubClass":
		function = "ILStubClass." + rest
	}
	// Compiled expressions are numbered in the order in which a run happens to make them.
	if strings.HasPrefix(function, "lambda_method") {
		function = strings.TrimRight(function, digits)
	}
	return function, finally
}

const digits = "0123456789"

// withoutTypeArguments drops "`2", "[[…]]", "[T]", and a "<T>" that follows a name.
func withoutTypeArguments(name string) string {
	if !strings.ContainsAny(name, "`[<") {
		return name
	}
	out := make([]byte, 0, len(name))
	for i := 0; i < len(name); i++ {
		switch c := name[i]; {
		case c == '`':
			for i+1 < len(name) && text.IsDigit(name[i+1]) {
				i++
			}
		case c == '[':
			i = closing(name, i, '[', ']')
		case c == '<' && i > 0 && !strings.ContainsRune(".+<", rune(name[i-1])):
			i = closing(name, i, '<', '>')
		default:
			out = append(out, c)
		}
	}
	return string(out)
}

// closing returns the index of the bracket that closes the one at start, or len(s).
func closing(s string, start int, opener, closer byte) int {
	depth := 0
	for i := start; i < len(s); i++ {
		switch s[i] {
		case opener:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return len(s)
}

func indexOutsideAngles(s, chars string) int {
	for i := 0; i < len(s); i++ {
		if s[i] == '<' {
			i = closing(s, i, '<', '>')
		} else if strings.IndexByte(chars, s[i]) >= 0 {
			return i
		}
	}
	return -1
}

// fromSegments joins the parts of a name with dots, and gives the classes and
// methods that a compiler made the name of the source that they came from.
func fromSegments(name string) (function string, finally bool) {
	parts := make([]string, 0, 8)
	inStateMachine := false
	for rest := name; rest != ""; {
		var segment string
		segment, rest = cutSegment(rest)
		switch {
		case inStateMachine && segment == "MoveNext":
		case strings.HasPrefix(segment, "<>m__Finally"), strings.HasPrefix(segment, "<>__Finally"):
			finally = true
		case strings.HasPrefix(segment, "<>c"), strings.HasPrefix(segment, "_Closure$__"):
		default:
			segment, inStateMachine = sourceName(segment, 0)
			parts = append(parts, segment)
		}
	}
	return strings.Join(parts, "."), finally
}

func cutSegment(s string) (segment, rest string) {
	if s == ".ctor" || s == ".cctor" {
		return s, ""
	}
	if i := indexOutsideAngles(s, ".+"); i >= 0 {
		return s[:i], s[i+1:]
	}
	return s, ""
}

// sourceName reads a generated name of the form "<owner>kind__detail".
func sourceName(segment string, depth int) (name string, stateMachine bool) {
	if rest, ok := strings.CutPrefix(segment, "VB$StateMachine_"); ok {
		return strings.TrimPrefix(strings.TrimLeft(rest, digits), "_"), true
	}
	if !strings.HasPrefix(segment, "<") || depth == maxNameNesting {
		return segment, false
	}
	end := closing(segment, 0, '<', '>')
	if end == 1 || end == len(segment) {
		return segment, false
	}
	owner, _ := sourceName(segment[1:end], depth+1)
	// In a type's name, the dots of an explicit interface are written as dashes.
	owner = strings.ReplaceAll(owner, "-", ".")
	kind, detail, _ := strings.Cut(segment[end+1:], "__")
	switch {
	case kind == "$", kind == "" && owner == "Main":
		return owner, false
	case kind == "d", kind == "c" && (strings.HasPrefix(detail, "async") || strings.HasPrefix(detail, "Iterator")):
		return owner, true
	case kind == "b", kind == "m":
		// In "b__5_0", 5 is the owner's place in its class, which any new member shifts.
		return owner + "$lambda$" + detail[strings.IndexByte(detail, '_')+1:], false
	case kind == "g":
		local, _, _ := strings.Cut(detail, "|")
		return owner + "$" + local, false
	case strings.HasPrefix(kind, "F") && detail != "": // a file-local type, after its file's hash
		return detail, false
	}
	return segment, false
}
