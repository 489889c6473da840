package cframe

import (
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/text"
	"github.com/ianlancetaylor/demangle"
)

const (
	// maxMangled is the longest symbol that is demangled. A longer one keeps its spelling.
	maxMangled = 4096
	// maxDemangledLog2 cuts a demangled name at 4 KiB: substitutions can grow it exponentially.
	maxDemangledLog2 = 12
)

// functionName returns a symbol's qualified name, without return type, arguments or clone suffix.
func functionName(symbol string) string {
	if len(symbol) > maxMangled {
		return symbol
	}
	symbol = strings.TrimPrefix(symbol, ".") // an entry point on AIX
	switch {
	case strings.HasPrefix(symbol, "_Z"), strings.HasPrefix(symbol, "__Z"):
		return fromItanium(symbol)
	case strings.HasPrefix(symbol, "?"):
		return fromMicrosoft(symbol)
	case strings.ContainsAny(symbol, "( "):
		return fromDeclaration(symbol)
	}
	return fromXL(withoutDecoration(symbol))
}

func fromItanium(symbol string) (name string) {
	// The demangler recurses over hostile input, and has panicked on some.
	defer func() {
		if recover() != nil {
			name = symbol
		}
	}()
	mangled, _, _ := strings.Cut(symbol[strings.Index(symbol, "_Z"):], ".")
	mangled, _, _ = strings.Cut(mangled, "@")
	name, err := demangle.ToString(mangled, demangle.NoParams, demangle.NoRust, demangle.MaxLength(maxDemangledLog2))
	if err != nil {
		return symbol
	}
	return name
}

// fromMicrosoft reads the name in "?run@Interpreter@@QEAA…". Templates and
// operators keep their spelling.
func fromMicrosoft(symbol string) string {
	qualified, _, ok := strings.Cut(symbol[1:], "@@")
	special := ""
	if strings.HasPrefix(qualified, "?0") || strings.HasPrefix(qualified, "?1") {
		special, qualified = qualified[:2], qualified[2:]
	}
	if !ok || qualified == "" || strings.ContainsAny(qualified, "?$") {
		return symbol
	}
	parts := strings.Split(qualified, "@")
	switch special {
	case "?0":
		parts = slices.Insert(parts, 0, parts[0])
	case "?1":
		parts = slices.Insert(parts, 0, "~"+parts[0])
	}
	slices.Reverse(parts)
	return strings.Join(parts, "::")
}

// fromXL reads the names of IBM's XL compilers, "optimize__Q2_3OMR9OptimizerFv"
// and "scan__14MM_RootScannerFv". Any other symbol is returned as it is.
func fromXL(symbol string) string {
	i := strings.LastIndex(symbol, "__")
	if i <= 0 || strings.HasPrefix(symbol, "Java_") {
		return symbol
	}
	method, rest := symbol[:i], symbol[i+2:]
	count := 1
	if len(rest) > 3 && rest[0] == 'Q' && text.IsDigit(rest[1]) && rest[2] == '_' {
		count, rest = int(rest[1]-'0'), rest[3:]
	}
	var parts []string
	for range count {
		digits, length := 0, 0
		for ; digits < min(len(rest), 3) && text.IsDigit(rest[digits]); digits++ {
			length = length*10 + int(rest[digits]-'0')
		}
		if length == 0 || digits+length > len(rest) {
			return symbol
		}
		parts, rest = append(parts, rest[digits:digits+length]), rest[digits+length:]
	}
	if len(parts) == 0 || !strings.HasPrefix(strings.TrimPrefix(rest, "C"), "F") {
		return symbol
	}
	switch method {
	case "__ct":
		method = parts[len(parts)-1]
	case "__dt":
		method = "~" + parts[len(parts)-1]
	}
	return strings.Join(append(parts, method), "::")
}

// withoutDecoration drops what compilers and linkers add to a C name: ".part.0",
// "@@GLIBC_2.2.5", and the "_…@8" of 32-bit Windows.
func withoutDecoration(symbol string) string {
	if name, suffix, ok := strings.Cut(symbol, "@"); ok && name != "" {
		if suffix != "" && text.IsDigit(suffix[0]) {
			name = strings.TrimPrefix(name, "_")
		}
		symbol = name
	}
	if name, suffix, ok := strings.Cut(symbol, "."); ok {
		kind, _, _ := strings.Cut(suffix, ".")
		switch kind {
		case "part", "isra", "constprop", "cold", "localalias", "lto_priv", "llvm", "clone":
			return name
		}
	}
	return symbol
}

// fromDeclaration reads "char* frame::at<Map>(int) const [clone .isra.0]".
func fromDeclaration(s string) string {
	if i := strings.Index(s, " [clone "); i >= 0 {
		s = s[:i]
	}
	hasArguments := false
	if end := strings.LastIndexByte(s, ')'); end >= 0 && !strings.Contains(s[end:], "::") && !strings.Contains(s[end:], ">") {
		depth := 0
		for i := end; i > 0; i-- {
			switch s[i] {
			case ')':
				depth++
			case '(':
				depth--
			}
			if depth == 0 {
				if !strings.HasSuffix(s[:i], "operator") || i+1 < end {
					s, hasArguments = s[:i], s[i-1] != ' '
				}
				break
			}
		}
	} else if end < 0 && !strings.Contains(s, "::") {
		return s // words, such as "-[View draw]"
	}
	// GCC prints a return type for a template, and Solaris for every function: "Klass*Klass::super".
	if strings.HasSuffix(s, ">") || hasArguments && !strings.Contains(s, "thunk to ") {
		for _, sep := range [...]string{" ", "*", "&"} {
			s = s[lastOutsideBrackets(s, sep)+1:]
		}
	}
	return strings.TrimSpace(s)
}

// lastOutsideBrackets finds the last sep that is in no brackets and before any operator's name.
func lastOutsideBrackets(s, sep string) int {
	last, depth := -1, 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '<', '(', '[', '{':
			depth++
		case '>', ')', ']', '}':
			depth--
		case 'o':
			if depth == 0 && (i == 0 || s[i-1] == ':' || s[i-1] == ' ') && strings.HasPrefix(s[i:], "operator") {
				return last
			}
		case sep[0]:
			if depth == 0 && strings.HasPrefix(s[i:], sep) {
				last = i
			}
		}
	}
	return last
}
