package main

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const helpTemplate = `{{.Short}}.

Usage: {{.UseLine}}
{{with .Long}}
{{.}}
{{end}}
{{if .HasSubCommands}}Commands:
{{range .Commands}}{{if .IsAvailableCommand}}  {{rpad .Name .NamePadding}} {{.Short}}
{{end}}{{end}}{{else}}Flags:
{{flagHelp .Flags}}{{end}}
Examples:
{{.Example}}
{{if .HasSubCommands}}
Run "triage COMMAND --help" for a command's flags and examples.
{{end}}`

// addHelp lists commands and flags in the order of their declaration. Its help
// command, unlike cobra's own, fails for a name that it does not know.
func addHelp(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	for _, cmd := range root.Commands() {
		cmd.Flags().SortFlags = false
	}
	cobra.AddTemplateFunc("flagHelp", flagHelp)
	root.SetHelpTemplate(helpTemplate)
	root.PersistentFlags().BoolP("help", "h", false, "show this help")
	root.SetHelpCommand(&cobra.Command{
		Use:                "help",
		Short:              "Show a command's flags and examples",
		ValidArgs:          commandNames(root),
		DisableFlagParsing: true,
		RunE: func(help *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] == help.Name() {
				return root.Help()
			}
			cmd, _, err := root.Find(args[:1])
			if err != nil || cmd == root {
				return unknownCommand(root, args[0])
			}
			return cmd.Help()
		},
	})
}

// flagHelp drops the optional value that pflag shows after each switch.
func flagHelp(flags *pflag.FlagSet) string {
	const switchValue = "[=true|false]"
	return strings.ReplaceAll(flags.FlagUsagesWrapped(100), switchValue, strings.Repeat(" ", len(switchValue)))
}
