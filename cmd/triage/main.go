// Command triage sorts crashes, hangs and failed tests from OpenJ9, HotSpot
// and .NET into known and new. This package holds flags, the terminal and the exit
// status; the work is done by package engine.
//
// root.go has the table of commands, and each command has a file of its name.
// They share flags through engineflags.go and outputflags.go, read dumps through
// reading.go, and write reports through deliver.go and pendingfile.go. The terminal
// is in console.go, progress.go and lineeditor.go.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// An exitStatus is returned as an error by a verb that has already said what there is to say.
// Any other error is printed, and gives status 2.
type exitStatus int

const (
	exitOK exitStatus = iota
	exitFound
	exitIncomplete
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// A usageError is a mistake on the command line.
type usageError string

func (e usageError) Error() string { return string(e) }

func main() {
	paceCollector()
	os.Exit(int(execute(os.Args[1:], &console{in: os.Stdin, out: os.Stdout, err: os.Stderr})))
}

func execute(args []string, c *console) exitStatus {
	root := rootCommand(c)
	root.SetArgs(commandFirst(args))
	cmd, err := root.ExecuteC()
	if cmd.Name() == "help" {
		cmd = root // it has no help of its own to point to
	}
	return c.finish(err, cmd.CommandPath())
}

// interruptible gives run a context that Ctrl-C cancels. A second one ends the process at once.
func interruptible(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		return run(ctx, args)
	}
}

// finish turns a verb's error into a message and an exit status.
func (c *console) finish(err error, command string) exitStatus {
	var status exitStatus
	var usage usageError
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &status):
		return status
	case errors.As(err, &usage):
		c.complain(fmt.Errorf("%s: %w\nRun \"%s --help\" for usage", command, err, command))
	case errors.Is(err, context.Canceled):
		c.complain(errors.New("triage: interrupted"))
	case errors.Is(err, syscall.EPIPE):
		// The reader has what it wanted, as with "| head".
	default:
		c.complain(err)
	}
	return exitIncomplete
}
