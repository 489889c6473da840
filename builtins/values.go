package builtins

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Form is the kind of text that a field holds, where its values cannot be listed.
// The zero value is any text.
type Form uint8

const (
	// AddressForm is hex text with no leading zeros. It has no order as text.
	AddressForm Form = iota + 1
	// VersionForm has no order as text.
	VersionForm
	stateWordForm
	nameForm
	signalForm
	platformForm
	threadStateForm
)

// Hex writes a number as a field of this form holds it, or returns "" if the form is not hex text.
func (f Form) Hex(number uint64) string {
	switch f {
	case AddressForm:
		return fmt.Sprintf("0x%x", number)
	case stateWordForm:
		return fmt.Sprintf("0x%08x", number)
	}
	return ""
}

// A Mistake says why a constant does not suit a field, and what to write. The zero value is none.
type Mistake struct {
	// Message starts with the field's name.
	Message string
	// Certain makes it an error. Otherwise some input may still hold the value, and it is a warning.
	Certain bool
}

// CheckEqual checks text that the field is compared with.
func (f *Field) CheckEqual(text string) Mistake {
	never := func(hint string) Mistake {
		return Mistake{fmt.Sprintf("%s is never %.60q; %s", f.Name, text, hint), true}
	}
	switch {
	case text == "":
	case f.Values != nil && !slices.Contains(f.Values, text):
		return never(oneOf(text, f.Values))
	case f.Form.Hex(0) != "":
		number, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0x"), 16, 64)
		if err != nil {
			return never(fmt.Sprintf("it is hex text, such as %q", f.Form.Hex(0x40000)))
		}
		if want := f.Form.Hex(number); text != want {
			return never(fmt.Sprintf("write %q", want))
		}
	default:
		if doubt := f.Form.doubt(text); doubt != "" {
			return Mistake{Message: f.Name + " " + doubt}
		}
	}
	return Mistake{}
}

// CheckPart checks text that is looked for in the field, as at its start or end.
func (f *Field) CheckPart(text string) Mistake {
	if f.Form == nameForm && looksLikeGlob(text) {
		return Mistake{Message: f.Name + " " + f.Form.doubt(text)}
	}
	return Mistake{}
}

// doubt says, after a field's name, why text is unlikely to be of this form, or returns "".
func (f Form) doubt(text string) string {
	switch f {
	case signalForm:
		if !strings.HasPrefix(text, "SIG") {
			return "goes by its POSIX name; " + oneOf(text, []string{"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP"})
		}
	case platformForm:
		if name := goName(text); name != text {
			return fmt.Sprintf("uses Go's names; did you mean %q?", name)
		}
	case threadStateForm:
		if states := []string{"NEW", "RUNNABLE", "BLOCKED", "WAITING", "TIMED_WAITING", "TERMINATED"}; !slices.Contains(states, text) {
			return "is a java.lang.Thread.State name; " + oneOf(text, states)
		}
	case nameForm:
		switch {
		case looksLikeGlob(text):
			return fmt.Sprintf("is compared with * as itself; for a pattern, write glob(text, %.60q)", text)
		case strings.HasSuffix(text, "()") && !strings.Contains(text, "operator") && !strings.Contains(text, "{"):
			return fmt.Sprintf("has no argument list; did you mean %.80q?", strings.TrimSuffix(text, "()"))
		}
		return slashesDoubt(text)
	}
	return ""
}

// PatternWarning says why a pattern, as an argument of f, is unlikely to fit any frame, or returns "".
func (f *Func) PatternWarning(p *Pattern) string {
	switch {
	case f.params[0].Name != "frames" || strings.HasPrefix(p.text, regexpPrefix):
	case strings.HasPrefix(p.text, ".*"):
		return fmt.Sprintf("a glob's dot is a dot; did you mean %.80q?", strings.ReplaceAll(p.text, ".*", "*"))
	case slashesDoubt(p.text) != "":
		return "a name " + slashesDoubt(p.text)
	}
	return ""
}

// slashesDoubt passes over hidden classes, whose names end in "/0x" and an address.
func slashesDoubt(name string) string {
	if strings.Count(name, "/") < 2 || strings.Contains(name, "/0x") {
		return ""
	}
	return fmt.Sprintf("has dots between its packages; did you mean %.80q?", strings.ReplaceAll(name, "/", "."))
}

// looksLikeGlob passes over C++'s operator* and .NET's pointer types.
func looksLikeGlob(text string) bool {
	return strings.HasPrefix(text, "*") || strings.Contains(text, ".*") || strings.Contains(text, "::*") ||
		strings.HasSuffix(text, "*") && !strings.Contains(text, "operator")
}

func goName(platform string) string {
	platform = strings.ToLower(platform)
	switch platform {
	case "x86_64", "x86-64", "x64":
		return "amd64"
	case "aarch64":
		return "arm64"
	case "mac", "macos", "osx":
		return "darwin"
	}
	return platform
}

func oneOf(text string, values []string) string {
	if near := Suggest(text, values); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return `write one of "` + strings.Join(values, `", "`) + `"`
}
