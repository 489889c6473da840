package main

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func versionCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Args:    takes(0, 0),
		Short:   "Print the version",
		Example: `  triage version`,
	}
	cmd.RunE = interruptible(func(_ context.Context, _ []string) error {
		_, err := fmt.Fprintf(c.out, "triage %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		return err
	})
	return cmd
}

// version is the module's version as the go command stamped it.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
