package text

import (
	"slices"
	"strings"
)

// A StackEnd is what a trace's last frame says of whether more can follow.
type StackEnd uint8

const (
	// StackOpen is a frame that has a caller.
	StackOpen StackEnd = iota
	// StackMayEnd is any frame of a .NET trace, which stops wherever the exception was caught.
	StackMayEnd
	// StackEnded is the start of a thread or a program.
	StackEnded
)

// BeginsAnotherTrace is the rule, for every runtime, for where one trace ends and
// the next begins. The current line would continue a stack, and end describes that.
//
// Other output gets in between frames, so a gap alone ends nothing. It takes a line
// in the gap that could introduce a trace, or any line after a stack that is whole.
func (in *Lines) BeginsAnotherTrace(end StackEnd) bool {
	if in.unclaimed <= 1 {
		return false
	}
	c, isOthers := in.at.cursor, false
	for i := 0; i < maxHidden && c.backward() && c.mark().owner != in.serial; i++ {
		l := in.view(c)
		text := strings.TrimSpace(l.content)
		switch {
		case c.mark().owner != 0 || slices.Contains(in.rivals, l.writer):
			isOthers = true // What is above introduced that writer's trace.
		case text == "":
		case end == StackEnded:
			return true
		case isOthers || isPartOfStack(text):
		case l.writer != noWriter && l.writer != in.own && in.at.writer == in.own && in.own != noWriter && !in.mixed:
		case Introduces(text) || isLabelled(text) || levelOf(c.line()) == failureLevel:
			return true
		case end == StackMayEnd && levelOf(c.line()) == noLevel && !IsLogRecord(text) && isSentence(text):
			return true
		}
	}
	return false
}

// Introduces reports whether a line could stand above a trace's frames: it names a
// type, ends in a colon, or speaks of a failure. A logger's routine lines do not.
func Introduces(line string) bool {
	level := levelOf(line)
	switch {
	case FindType(line) >= 0:
		return true
	case level != noLevel && IsLogRecord(line):
		return level == failureLevel
	case strings.HasSuffix(line, ":"), startsWithName(line), isLoneName(line):
		return true
	}
	for word := range strings.FieldsFuncSeq(line[:min(len(line), maxTypeSearch)], func(r rune) bool { return r >= 0x80 || !isWordByte(byte(r)) }) {
		switch strings.ToLower(word) {
		case "fail", "failed", "failure", "error", "exception", "caught", "thrown", "cannot", "unable", "expected", "stacktrace":
			return true
		}
	}
	return false
}

// startsWithName knows a type with no namespace, or an obfuscated one, by the colon after it.
func startsWithName(line string) bool {
	name, _, found := strings.Cut(line, ": ")
	name, _, _ = strings.Cut(name, "`") // .NET's type arguments follow.
	if !found || name == "" || IsDigit(name[0]) || strings.ContainsAny(name, " \t/[") {
		return false
	}
	return strings.Contains(name, ".") || name[1:] != strings.ToLower(name[1:]) && name != strings.ToUpper(name)
}

// IsCamelCase tells the name of a type from a word that starts a sentence.
func IsCamelCase(word string) bool {
	return len(word) > 2 && word[0] >= 'A' && word[0] <= 'Z' && word[1] >= 'a' && word[1] <= 'z' && strings.ToLower(word[1:]) != word[1:] && !strings.Contains(word, " ")
}

// isLoneName knows a type with no namespace and no message. "Loading" is progress.
func isLoneName(line string) bool {
	return line != "" && line[0] >= 'A' && line[0] <= 'Z' && line != strings.ToUpper(line) && !strings.HasSuffix(line, "ing") &&
		!strings.ContainsFunc(line, func(r rune) bool { return r >= 0x80 || !isWordByte(byte(r)) && r != '$' })
}

// isLabelled knows "Declined: no funds", where the word may be a class. "Downloading: 3 kB" is progress.
func isLabelled(line string) bool {
	word, _, found := strings.Cut(line, ": ")
	return found && word != "" && word[0] >= 'A' && word[0] <= 'Z' && !strings.ContainsAny(word, " [") && wordKind(word) == wordAtom &&
		!strings.HasSuffix(word, "ing") && !strings.Contains(line, "://")
}

// isPartOfStack knows the lines among frames that no reader takes: a frame in an
// unknown form, a note of frames left out, and the rest of a frame that was wrapped.
func isPartOfStack(line string) bool {
	return line == "at" || strings.HasPrefix(line, "at ") || strings.HasPrefix(line, "...") || strings.HasPrefix(line, "[...") ||
		strings.Count(line, ")") != strings.Count(line, "(") && !strings.Contains(line, ": ") || strings.Contains(line, ":line") ||
		strings.HasSuffix(line, ")") && !strings.Contains(line, ": ") && !IsLogRecord(line)
}

func isSentence(line string) bool {
	return strings.Count(line, " ") >= 2 && isWordByte(line[0]) && !strings.HasSuffix(line, "...")
}

// A gravity is a log level, as far as it bears on traces.
type gravity uint8

const (
	noLevel gravity = iota
	routineLevel
	failureLevel
)

// levelOf returns the gravity of the first log level near the start of a line.
func levelOf(line string) gravity { return levelFrom(line, 0) }

func levelFrom(line string, at int) gravity {
	const reach = 96
	line = line[:min(len(line), reach)]
	for at < len(line) {
		if !isWordByte(line[at]) {
			at++
			continue
		}
		a := nextAtom(line, at)
		// Microsoft's console logger starts a line with its level in lower case.
		if a.kind == levelAtom && len(a.text) > 2 && (a.text == strings.ToUpper(a.text) || at == 0 && strings.HasPrefix(line[len(a.text):], ":")) {
			switch strings.ToUpper(a.text) {
			case "WARN", "WARNING", "WRN", "ERROR", "ERR", "SEVERE", "FATAL", "FTL", "CRITICAL", "CRIT", "FAIL":
				return failureLevel
			}
			return routineLevel
		}
		at += len(a.text)
	}
	return noLevel
}

// maxTypeSearch is how far into a line the name of a type is looked for.
const maxTypeSearch = 1024

// FindType returns where a line names a type as an exception's line does, whatever
// the type is called, or -1: a qualified name, then a colon or the line's end.
func FindType(line string) int {
	if !strings.Contains(line, ": ") && !mayEndInType(line) {
		return -1
	}
	found, isRecord := -1, IsLogRecord(line)
	for at, end := 0, min(len(line), maxTypeSearch); at < end; at++ {
		start := at
		for at < len(line) && (isWordByte(line[at]) || strings.IndexByte("._$+", line[at]) >= 0) {
			at++
		}
		hasMessage := strings.HasPrefix(line[at:], ": ") || strings.HasPrefix(line[at:], " : ") && !isRecord
		if !hasMessage && at < len(line) && line[at:] != ":" || !isQualifiedType(line[start:at]) {
			continue
		}
		before := strings.TrimRight(line[:start], " \t")
		switch {
		case before == "":
			return start
		case len(before) == start && line[start-1] != '|':
			// It is the end of a path or of a longer word.
		case strings.IndexByte(":->|=", before[len(before)-1]) >= 0:
			return start
		case isRecord && endsInLevelOrThread(before):
			// Many layouts put the logger's name here, and a colon after it.
			if levelOf(line) == failureLevel {
				found = start
			}
		case hasMessage || before[len(before)-1] == ']':
			return start
		}
	}
	return found
}

func mayEndInType(line string) bool {
	return strings.Contains(line[strings.LastIndexByte(line, ' ')+1:], ".")
}

func endsInLevelOrThread(s string) bool {
	last := s[strings.LastIndexAny(s, " \t")+1:]
	return strings.HasSuffix(last, "]") || strings.HasSuffix(last, ")") || wordKind(last) == levelAtom
}

// isQualifiedType tells a type's name from a file's, a host's and a constant's.
func isQualifiedType(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot <= 0 || dot+1 == len(name) || IsDigit(name[0]) || name[0] == '.' || name[dot-1] == '.' {
		return false
	}
	simple := name[dot+1:]
	return simple[0] >= 'A' && simple[0] <= 'Z' && simple != strings.ToUpper(simple)
}

// Prefixed reports whether other text came before the dump's own on its first line.
func (in *Lines) Prefixed() bool { return len(in.prefix.fields) > 0 }
