package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/triage/triage/engine/report"
)

func completionVerb() verb {
	return verb{
		name: "completion", args: "bash|zsh|fish", minArgs: 1, maxArgs: 1,
		summary: "Print the completion script for a shell",
		examples: []string{
			"source <(triage completion bash)",
			`triage completion zsh > "${fpath[1]}/_triage"`,
			"triage completion fish > ~/.config/fish/completions/triage.fish",
		},
		declare: func(*pflag.FlagSet) action {
			return func(_ context.Context, c *console, args []string) error {
				write, known := map[string]func(io.Writer){"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[args[0]]
				if !known {
					return usageError(fmt.Sprintf("no completion for %q; write bash, zsh or fish", args[0]))
				}
				var script strings.Builder
				write(&script)
				_, err := io.WriteString(c.out, script.String())
				return err
			}
		},
	}
}

// A completedFlag is what a shell needs to know of a flag.
type completedFlag struct {
	long, short, help string
	takesValue        bool
	// choices holds the values, separated by spaces, if they are few.
	choices string
}

func (f completedFlag) spellings() []string {
	if f.short == "" {
		return []string{"--" + f.long}
	}
	return []string{"-" + f.short, "--" + f.long}
}

func completedFlags(v verb) []completedFlag {
	var all []completedFlag
	flags, _ := v.flagSet()
	flags.VisitAll(func(f *pflag.Flag) {
		_, help := pflag.UnquoteUsage(f)
		all = append(all, completedFlag{f.Name, f.Shorthand, help, f.NoOptDefVal == "", flagChoices(f)})
	})
	return append(all, completedFlag{long: "help", help: "show the command's help"})
}

// flagChoices takes a verb's formats from those that its help names.
func flagChoices(f *pflag.Flag) string {
	var choices []string
	switch f.Name {
	case "fail-on":
		choices = []string{"info", "warning", "error", "never"}
	case "format":
		words := " " + strings.NewReplacer(",", " ", ";", " ").Replace(f.Usage) + " "
		for _, format := range report.Formats() {
			if strings.Contains(words, " "+string(format)+" ") {
				choices = append(choices, string(format))
			}
		}
	}
	return strings.Join(choices, " ")
}

// argChoices gives the arguments of a verb that takes one of a few words.
func argChoices(v verb) string {
	if !strings.Contains(v.args, "|") {
		return ""
	}
	return strings.ReplaceAll(v.args, "|", " ")
}

func bashCompletion(w io.Writer) {
	fmt.Fprint(w, "_triage() {\n  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} flags= words=\n  case ${COMP_WORDS[1]} in\n")
	var names []string
	for _, v := range verbs() {
		names = append(names, v.name)
		fmt.Fprintf(w, "    %s)\n      words='%s'\n", v.name, argChoices(v))
		var long []string
		for _, f := range completedFlags(v) {
			long = append(long, "--"+f.long)
			if f.choices != "" {
				fmt.Fprintf(w, "      case $previous in %s) words='%s' ;; esac\n", strings.Join(f.spellings(), "|"), f.choices)
			}
		}
		fmt.Fprintf(w, "      flags='%s' ;;\n", strings.Join(long, " "))
	}
	fmt.Fprintf(w, `  esac
  [[ $word == -* ]] && words=$flags
  [[ $COMP_CWORD == 1 ]] && words='%s'
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _triage triage
`, strings.Join(names, " "))
}

func zshCompletion(w io.Writer) {
	escape := strings.NewReplacer("'", `'\''`, "[", `\[`, "]", `\]`, ":", `\:`).Replace
	fmt.Fprint(w, "#compdef triage\n_triage() {\n  if (( CURRENT == 2 )); then\n    local -a verbs=(\n")
	for _, v := range verbs() {
		fmt.Fprintf(w, "      '%s:%s'\n", v.name, escape(v.summary))
	}
	fmt.Fprint(w, "    )\n    _describe command verbs\n    return\n  fi\n  shift words\n  (( CURRENT-- ))\n  case $words[1] in\n")
	values := func(choices string) string {
		if choices == "" {
			return ":value:_files"
		}
		return ":value:(" + choices + ")"
	}
	for _, v := range verbs() {
		fmt.Fprintf(w, "    %s) _arguments \\\n", v.name)
		for _, f := range completedFlags(v) {
			value := ""
			if f.takesValue {
				value = values(f.choices)
			}
			for _, spelling := range f.spellings() {
				fmt.Fprintf(w, "      '*%s[%s]%s' \\\n", spelling, escape(f.help), value)
			}
		}
		fmt.Fprintf(w, "      '*%s' ;;\n", values(argChoices(v)))
	}
	fmt.Fprint(w, "  esac\n}\nif [[ $funcstack[1] == _triage ]]; then _triage \"$@\"; else compdef _triage triage; fi\n")
}

func fishCompletion(w io.Writer) {
	escape := strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace
	for _, v := range verbs() {
		fmt.Fprintf(w, "complete -c triage -f -n __fish_use_subcommand -a %s -d '%s'\n", v.name, escape(v.summary))
		start := fmt.Sprintf("complete -c triage -n '__fish_seen_subcommand_from %s'", v.name)
		if choices := argChoices(v); choices != "" {
			fmt.Fprintf(w, "%s -f -a '%s'\n", start, choices)
		}
		for _, f := range completedFlags(v) {
			line := start + " -l " + f.long
			if f.short != "" {
				line += " -s " + f.short
			}
			if f.choices != "" {
				line += " -x -a '" + f.choices + "'"
			} else if f.takesValue {
				line += " -r"
			}
			fmt.Fprintf(w, "%s -d '%s'\n", line, escape(f.help))
		}
	}
}
