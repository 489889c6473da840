// Command triage sorts crashes and hangs from OpenJ9, HotSpot and .NET into
// known and new. This package holds flags, the terminal and the exit status;
// the work is done by package engine.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
)

// An exitStatus is returned as an error by a verb that has already said what there is to say.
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
	if len(args) == 0 {
		printOverview(c.err)
		return exitIncomplete
	}
	name, args := resolveAlias(args[0], args[1:])
	if name == "help" {
		printOverview(c.out)
		return exitOK
	}
	v, err := findVerb(name)
	if err != nil {
		return c.finish(err, "triage")
	}
	flags, action := v.flagSet()
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		v.printHelp(c.out, flags)
		return exitOK
	case err != nil:
		return c.finish(flagError(err, flags), "triage "+name)
	}
	if err := v.checkCount(flags.NArg()); err != nil {
		return c.finish(err, "triage "+name)
	}

	ctx := context.Background()
	if !v.ownsInterrupt {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		// A second Ctrl-C ends the process at once.
		context.AfterFunc(ctx, stop)
	}
	// A closed pipe then fails the write, so that unfinished files are cleaned up.
	signal.Ignore(syscall.SIGPIPE)
	return c.finish(action(ctx, c, flags.Args()), "triage "+name)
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
