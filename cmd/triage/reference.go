package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/triage/triage/engine"
)

func docVerb() verb {
	return verb{
		name: "doc", args: "[NAME]", maxArgs: 1,
		summary: "Print the reference for a field, enum or builtin",
		details: "NAME is one entry, a type such as walk, dump or frame, or one of functions, scripts\n" +
			"and tests. With no NAME the whole reference is printed.",
		examples: []string{"triage doc has_frame", "triage doc frame", "triage doc StackWalkResult", "triage doc | less"},
		declare: func(*pflag.FlagSet) action {
			return func(_ context.Context, c *console, args []string) error {
				e, err := engine.New(engine.Options{NoBundled: true})
				if err != nil {
					return err
				}
				text, err := e.Reference(strings.Join(args, ""))
				if err != nil {
					return fmt.Errorf("triage doc: %w", err)
				}
				_, err = io.WriteString(c.out, text)
				return err
			}
		},
	}
}
