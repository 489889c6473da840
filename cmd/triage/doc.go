package main

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
)

func docCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "doc [NAME]",
		Args:  takes(0, 1),
		Short: "Print the reference for a field, enum or builtin",
		Long: `NAME is one entry, a type such as walk, dump or frame, or one of functions, scripts,
modules and tests. With no NAME the whole reference is printed.`,
		Example: `  triage doc has_frame
  triage doc frame
  triage doc StackWalkResult
  triage doc | less`,
		ValidArgsFunction: completeDocName,
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := reference(strings.Join(args, ""))
			if err != nil {
				return fmt.Errorf("triage doc: %w", err)
			}
			_, err = io.WriteString(c.out, text)
			return err
		},
	}
}

func reference(name string) (string, error) {
	e, err := engine.New(engine.Options{NoBundled: true})
	if err != nil {
		return "", err
	}
	return e.Reference(name)
}

func completeDocName(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	text, err := reference("")
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names := []string{"functions", "scripts", "modules", "tests"}
	// An entry starts with NAME, TYPE.NAME or "def NAME", and its next line is indented.
	for _, entry := range regexp.MustCompile(`(?m)^(?:def )?((\w+)[\w.]*).*\n `).FindAllStringSubmatch(text, -1) {
		names = append(names, entry[1:]...)
	}
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}
