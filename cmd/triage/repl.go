package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
)

func replCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repl [PATH...]",
		Args:  takes(0, unlimited),
		Short: "Open a Starlark prompt with the dumps loaded",
		Long: "The list \"dumps\" holds the dumps. Tab completes names, the arrow keys recall lines, a blank\n" +
			"line ends a block, Ctrl-C stops a statement and Ctrl-D leaves. help(NAME) is \"triage doc NAME\".\n" +
			"From a pipe there is no prompt, and the exit status is 2 if any statement failed.",
		Example: `  triage repl crashes/
  echo '[d.focus.top.function for d in dumps]' | triage repl crashes/`,
	}
	f := hookFlags(cmd.Flags())
	// Ctrl-C is left to the prompt, where it stops only a statement.
	cmd.RunE = func(_ *cobra.Command, paths []string) error { return repl(cmd.Context(), c, f, paths) }
	return cmd
}

func repl(ctx context.Context, c *console, f *engineFlags, paths []string) error {
	if slices.Contains(paths, "-") {
		return usageError("standard input is for the statements; save the dumps to a file")
	}
	e, err := f.newEngine(c)
	if err != nil {
		return err
	}
	var dumps []*native.Dump
	loading, stop := signal.NotifyContext(ctx, os.Interrupt)
	outcome := readDumps(loading, c, f, paths, func(d *native.Dump) func() error {
		return func() error {
			dumps = append(dumps, d)
			return nil
		}
	})
	stop()
	// What could be read is still worth a look.
	if outcome != nil && (len(dumps) == 0 || !errors.Is(outcome, exitIncomplete)) {
		return outcome
	}

	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	editor := newLineEditor(c)
	session := e.NewSession(dumps, editor != nil, func(line string) {
		if _, err := fmt.Fprintln(c.out, line); err != nil {
			abandon(err)
		}
	})
	if editor == nil {
		err = runPiped(ctx, c, session)
	} else {
		fmt.Fprintf(c.err, "len(dumps) is %d. Tab completes, help(\"walk\") lists a walk's fields, Ctrl-D leaves.\n", len(dumps))
		err = runTyped(ctx, c, session, editor)
	}
	if err != nil {
		return err
	}
	return outcome
}

// maxStatementLine is the longest line that the prompt takes from a pipe.
const maxStatementLine = 4 << 20

func runPiped(ctx context.Context, c *console, session *engine.Session) (outcome error) {
	complain := func(err error) {
		if err != nil && ctx.Err() == nil {
			c.complain(err)
			outcome = exitIncomplete
		}
	}
	lines := bufio.NewScanner(c.in)
	lines.Buffer(nil, maxStatementLine)
	for ctx.Err() == nil && lines.Scan() {
		complain(session.Enter(ctx, lines.Text()))
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("<stdin>: %w (the limit for a line is %d MiB)", err, maxStatementLine>>20)
	}
	complain(session.Flush(ctx))
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return outcome
}

func runTyped(ctx context.Context, c *console, session *engine.Session, editor *lineEditor) error {
	// A Ctrl-C between two statements must not end the process.
	ignored := make(chan os.Signal, 1)
	signal.Notify(ignored, os.Interrupt)
	defer signal.Stop(ignored)
	for ctx.Err() == nil {
		prompt := ">>> "
		if session.Pending() {
			prompt = "... "
		}
		line, err := editor.readLine(prompt, session.Complete)
		switch {
		case errors.Is(err, errLineDropped):
			session.Discard()
			continue
		case errors.Is(err, io.EOF), !session.Pending() && slices.Contains([]string{"exit", "exit()", "quit", "quit()"}, line):
			return nil
		case err != nil:
			return err
		}
		statement, stop := signal.NotifyContext(ctx, os.Interrupt)
		if err := session.Enter(statement, line); err != nil && statement.Err() != nil {
			c.complain(errors.New(" interrupted"))
		} else if err != nil {
			c.complain(err)
		}
		stop()
	}
	return context.Cause(ctx)
}
