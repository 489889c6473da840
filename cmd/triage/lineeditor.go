package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// errLineDropped is Ctrl-C at the prompt.
var errLineDropped = errors.New("line dropped")

// A lineEditor reads lines from a terminal, with history and completion.
type lineEditor struct {
	keyboard *os.File
	screen   io.Writer
	terminal *term.Terminal
	// typed holds keys that the terminal has yet to be given.
	typed   []byte
	dropped bool
}

// newLineEditor returns nil if no person is typing. It draws on standard error,
// so that values can be sent to a file.
func newLineEditor(c *console) *lineEditor {
	keyboard, ok := c.in.(*os.File)
	if !ok || !term.IsTerminal(int(keyboard.Fd())) || terminalWidth(c.err) == 0 {
		return nil
	}
	e := &lineEditor{keyboard: keyboard, screen: c.err}
	e.terminal = term.NewTerminal(e, "")
	e.terminal.History = skipBlanks{e.terminal.History, e}
	return e
}

// skipBlanks keeps blank and dropped lines out of the history.
type skipBlanks struct {
	term.History
	editor *lineEditor
}

func (h skipBlanks) Add(line string) {
	if strings.TrimSpace(line) != "" && !h.editor.dropped {
		h.History.Add(line)
	}
}

// Read gives the terminal one key at a time, and Enter in place of Ctrl-C,
// which it would take for the end of the input.
func (e *lineEditor) Read(into []byte) (int, error) {
	const ctrlC = 3
	if len(e.typed) == 0 {
		n, err := e.keyboard.Read(into)
		if n == 0 {
			return 0, err
		}
		e.typed = append(e.typed, into[:n]...)
	}
	into[0], e.typed = e.typed[0], e.typed[1:]
	if into[0] == ctrlC {
		into[0], e.dropped = '\r', true
	}
	return 1, nil
}

func (e *lineEditor) Write(text []byte) (int, error) { return e.screen.Write(text) }

// readLine leaves the terminal in its usual mode afterwards, so that Ctrl-C is a signal while a statement runs.
func (e *lineEditor) readLine(prompt string, complete func(string) (string, []string)) (string, error) {
	usual, err := term.MakeRaw(int(e.keyboard.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(e.keyboard.Fd()), usual) }() // nothing more can be done if it fails
	e.terminal.SetPrompt(prompt)
	if err := e.terminal.SetSize(terminalWidth(e.screen), 0); err != nil {
		return "", err
	}
	e.terminal.AutoCompleteCallback = func(line string, at int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		added := e.completion(line[:at], complete)
		return line[:at] + added + line[at:], at + len(added), true
	}
	e.dropped = false
	line, err := e.terminal.ReadLine()
	switch {
	case e.dropped:
		return "", errLineDropped
	case errors.Is(err, io.EOF):
		fmt.Fprint(e.screen, "\r\n")
	}
	return line, err
}

// completion returns what Tab adds after the text, and lists the choices if that is nothing.
func (e *lineEditor) completion(before string, complete func(string) (string, []string)) string {
	if strings.TrimSpace(before) == "" {
		return "    "
	}
	prefix, names := complete(before)
	if len(names) == 0 {
		return ""
	}
	common := names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, common) {
			common = common[:len(common)-1]
		}
	}
	if common == prefix && len(names) > 1 {
		fmt.Fprintln(e.terminal, strings.Join(names, "  "))
	}
	return common[len(prefix):]
}
