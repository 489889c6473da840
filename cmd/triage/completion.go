package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// plainBash lets cobra's script work where the bash-completion package is not installed.
const plainBash = `declare -F _get_comp_words_by_ref >/dev/null ||
    __triage_init_completion() { COMPREPLY=() words=("${COMP_WORDS[@]}") cword=$COMP_CWORD cur=${COMP_WORDS[COMP_CWORD]}; }
`

// completionCommand stands in for cobra's own, which ends with status 0 for a shell that it does not know.
func completionCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Args:  takes(1, 1),
		Short: "Print the completion script for a shell",
		Example: `  source <(triage completion bash)
  triage completion zsh > "${fpath[1]}/_triage"
  triage completion fish > ~/.config/fish/completions/triage.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch args[0] {
			case "bash":
				if err := cmd.Root().GenBashCompletionV2(c.out, true); err != nil {
					return err
				}
				_, err := io.WriteString(c.out, plainBash)
				return err
			case "zsh":
				return cmd.Root().GenZshCompletion(c.out)
			case "fish":
				return cmd.Root().GenFishCompletion(c.out, true)
			}
			return usageError(fmt.Sprintf("no completion for %q; write bash, zsh or fish", args[0]))
		},
	}
}

// offer has the shell complete a flag's value from a few choices.
func offer[T ~string](cmd *cobra.Command, flag string, choices ...T) {
	var words []string
	for _, choice := range choices {
		words = append(words, string(choice))
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}
