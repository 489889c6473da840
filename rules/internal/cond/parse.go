package cond

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
)

// minParallel is how many conditions are worth a goroutine.
const minParallel = 64

// ParseAhead parses conditions on all cores, for the calls of Condition that follow.
func (c *Compiler) ParseAhead(sources []string) {
	count := min(runtime.GOMAXPROCS(0), len(sources)/minParallel)
	c.parsed = nil
	if count < 2 {
		return
	}
	trees := make([]ast.Node, len(sources))
	var workers sync.WaitGroup
	for w := range count {
		workers.Go(func() {
			for i := w * len(trees) / count; i < (w+1)*len(trees)/count; i++ {
				trees[i], _ = parse(sources[i])
			}
		})
	}
	workers.Wait()
	c.parsed = make(map[string]ast.Node, len(sources))
	for i, source := range sources {
		c.parsed[source] = trees[i]
	}
}

// parse returns expr's tree for source, or nil and the mistake.
func parse(source string) (tree ast.Node, mistake Note) {
	// expr's parser dereferences nil for some bad input, such as ";".
	defer func() {
		if recover() != nil {
			tree, mistake = nil, Note{0, "this is no expression"}
		}
	}()
	parsed, err := parser.Parse(source)
	if err == nil {
		return parsed.Node, Note{}
	}
	mistake = noteOf(err)
	text := []rune(source)
	mistake.Offset = min(mistake.Offset, len(text))
	mistake.Message = reword(mistake.Message, string(text[:mistake.Offset]), string(text[mistake.Offset:]))
	return nil, mistake
}

func noteOf(err error) Note {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return Note{placed.From, placed.Message}
	}
	return Note{0, err.Error()}
}

// reword adds what to write to a syntax error, given the source around it.
func reword(message, before, after string) string {
	all := before + after
	switch {
	case strings.Contains(message, "maximum allowed"):
		return tooLarge()
	case strings.Contains(message, "escape"), strings.Contains(message, "unescape"):
		return "a backslash in quotes starts an escape; write a regular expression or a Windows path in backticks, as in `\\d+`"
	case strings.Contains(message, "literal not terminated"):
		return "the text has no closing quote on its line"
	case strings.Contains(message, "hex literal") && strings.Contains(message, "out of range"):
		return "the number does not fit in 63 bits; addresses are hex text, as in dump.fault_address == \"0xffffffffffffffff\""
	case strings.Contains(message, "unrecognized character") && strings.Contains(message, "~"):
		return "there is no ~ operator; write text matches `regexp`"
	case strings.Contains(message, "unrecognized character") && strings.ContainsAny(message, "“”‘’"):
		return "write straight quotes, as in \"text\""
	case strings.HasPrefix(message, "bad number syntax"):
		return message + "; text and versions go in quotes"
	case strings.HasPrefix(message, "expected at least"):
		return "the function takes a list and a test, as in any(frames, .type == FINALLY)"
	case strings.HasPrefix(message, "unexpected") && endsInPipe(before, after):
		return "| passes a value to a function; write || for or"
	case message == "unexpected token EOF", message == "unexpected end of expression":
		if strings.Count(all, "(")+strings.Count(all, "[") > strings.Count(all, ")")+strings.Count(all, "]") {
			return "the expression ends with a bracket still open"
		}
		return "the expression ends too soon"
	}
	token, ok := strings.CutPrefix(message, "unexpected token ")
	if !ok {
		return message
	}
	if _, quoted, ok := strings.Cut(token, "("); ok {
		token = strings.TrimSuffix(quoted, ")")
	}
	return "unexpected " + cut(token, 60) + hint(strings.Trim(token, `"`), after)
}

// endsInPipe reports whether a lone | is one of the last two words before the error.
func endsInPipe(before, after string) bool {
	if utf8.RuneCountInString(after) <= 1 {
		before += after
	}
	words := strings.Fields(before)
	return slices.Contains(words[max(0, len(words)-2):], "|")
}

func hint(token, after string) string {
	switch token {
	case "=":
		if strings.HasPrefix(after, "=>") {
			return "; a test names its item with a dot, as in any(frames, .line > 0)"
		}
		if strings.HasPrefix(after, "=~") {
			return "; write text matches `regexp`"
		}
		return "; compare with == or !="
	case "&", "AND":
		return "; write && or and"
	case "OR":
		return "; write || or or"
	case "is":
		return "; compare with == or !="
	case "#":
		return "; # is the item inside any(), filter() and the like, and a comment starts with //"
	case ".":
		return "; a field starts with a dot only inside any(), filter() and the like, as in any(frames, .line > 0)"
	case "for":
		return "; write any(frames, .line > 0) to look through a list"
	case "{":
		return "; {{ }} belongs in a message, not in a condition"
	case ",":
		return "; write a list in square brackets, and join tests with && or ||"
	case "contains", "startsWith", "endsWith", "matches":
		return fmt.Sprintf("; it is an operator, as in thread %s \"main\"", token)
	}
	switch strings.ToLower(strings.ReplaceAll(token, "_", "")) {
	case "startswith", "beginswith":
		return "; did you mean startsWith?"
	case "endswith":
		return "; did you mean endsWith?"
	case "contain", "contains", "includes", "has":
		return "; did you mean contains?"
	case "match", "matches", "like":
		return "; did you mean matches?"
	}
	if len(token) > 1 && token[0] == '.' && '0' <= token[1] && token[1] <= '9' {
		return "; a version goes in quotes"
	}
	if token == ")" || token == "]" {
		return "; a value is missing before it, or it closes nothing"
	}
	return "; is an operator such as && missing before it?"
}

func tooLarge() string {
	return fmt.Sprintf("the expression has more than %d parts or nests more than %d deep; split it into several rules", maxNodes, maxDepth)
}
