package console

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/openj9"
)

// maxEchoes is how many threads can be told apart when they print one backtrace at once.
const maxEchoes = 64

// A backtrace gathers the "Stack Backtrace" blocks.
type backtrace struct {
	stacks [][]native.Frame
	// titles counts the blocks begun, and unclosed those not yet ended. An excerpt has neither line.
	titles, unclosed int
	excerpt          bool
	// Threads that crash together usually do so in one place, and print the same
	// lines. For each thread after the first, echoes holds how many it has printed.
	echoes []int
	// mixed is set if they turned out to print different ones.
	mixed bool
}

func (b *backtrace) open() bool { return b.unclosed > 0 || b.excerpt }

func (b *backtrace) begin() {
	if b.unclosed == 0 {
		b.stacks, b.echoes = append(b.stacks, nil), nil
	} else if len(b.echoes) < maxEchoes {
		b.echoes = append(b.echoes, 0)
	}
	b.titles++
	b.unclosed++
}

func (b *backtrace) beginExcerpt() {
	b.stacks, b.excerpt = append(b.stacks, nil), true
}

// line reads a line inside a backtrace, and reports whether it was part of it.
func (b *backtrace) line(line, previous string) bool {
	if len(line) >= len("----------") && strings.Trim(line, "-") == "" {
		b.end()
		return true
	}
	// Text that was wrapped anew has a frame on two lines, or several on one.
	if strings.HasPrefix(line, "(") && strings.Contains(previous, "+0x") && !strings.ContainsAny(previous, " (") {
		line = previous + " " + line
	}
	found := false
	for part := range strings.SplitAfterSeq(line, "]) ") {
		if frame, ok := openj9.ParseNativeFrame(part); ok {
			b.add(frame)
			found = true
		}
	}
	return found
}

func (b *backtrace) add(frame native.Frame) {
	stack := &b.stacks[len(b.stacks)-1]
	for i, next := range b.echoes {
		if next < len(*stack) && (*stack)[next] == frame {
			b.echoes[i]++
			return
		}
	}
	*stack = append(*stack, frame)
}

func (b *backtrace) end() {
	b.excerpt, b.unclosed = false, max(0, b.unclosed-1)
	if b.unclosed > 0 {
		return
	}
	for _, printed := range b.echoes {
		b.mixed = b.mixed || printed < len(b.stacks[len(b.stacks)-1])
	}
	b.echoes = nil
}

// finish returns the stacks. One that only repeats the first is dropped.
func (b *backtrace) finish() [][]native.Frame {
	var distinct [][]native.Frame
	for i, stack := range b.stacks {
		if i == 0 || len(stack) > 0 && !slices.Equal(stack, b.stacks[0]) {
			distinct = append(distinct, stack)
		}
	}
	return distinct
}

// isJITFrame recognises the JIT's own list, "#3: /lib/libc.so(raise+0x2b) [0x7f61]". It is the
// same stack as the backtrace that follows, seen from the signal handler.
func isJITFrame(line string) bool {
	number, _, ok := strings.Cut(line, ": ")
	return ok && len(number) > 1 && number[0] == '#' && strings.Trim(number[1:], "0123456789") == ""
}
