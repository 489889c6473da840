package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/engine/report"
)

func initCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Args:  takes(0, 1),
		Short: "Write starter rules, or draft a known-issue rule from a real failure",
		Long: `Alone, it writes .triage.yaml and, in rules/, a rule file, a script and its test, with schemas
and stubs for editors. With --from it writes one rule, with tests, to the project's folder of rules.
Write FILE:LINE for one dump of a log. Only --editors overwrites a file.`,
		Example: `  triage init
  triage init --from crashes/javacore.txt --issue https://example.com/issues/42
  triage init --from app.log:120 --id cart-closed --print`,
	}
	flags := cmd.Flags()
	var o engine.DraftOptions
	from := flags.String("from", "", "draft a known-issue rule from the failure in `DUMP`")
	flags.StringVar(&o.Issue, "issue", "", "give the drafted rule this issue, as a `URL` or other text")
	flags.StringVar(&o.ID, "id", "", "give the drafted rule this `ID` (default: one made from the signature)")
	flags.StringVar(&o.Thread, "thread", "", "draft from the thread with this `NAME` (default: the one that failed)")
	toOutput := flags.Bool("print", false, "print the drafted rule, and write no file")
	editors := flags.Bool("editors", false, "write only the schemas and stubs for editors, over those of an earlier release")
	f := hookFlags(flags)
	cmd.RunE = interruptible(func(ctx context.Context, args []string) error {
		dir := append(args, ".")[0]
		if *from == "" {
			if o != (engine.DraftOptions{}) || *toOutput {
				return usageError("--issue, --id, --thread and --print need --from DUMP")
			}
			create := engine.Init
			if *editors {
				create = engine.InitEditors
			}
			written, err := create(dir)
			return reportWritten(c, dir, written, err)
		}
		if *editors {
			return usageError("--editors does not go with --from")
		}
		if f.project == "" {
			f.project = engine.FindProject(dir)
		}
		draft, err := draftFrom(ctx, c, f, *from, o)
		if err != nil {
			return err
		}
		if *toOutput {
			_, err = c.out.Write(draft.Text)
			return err
		}
		written, err := draft.Save(dir)
		if err == nil && o.Issue == "" {
			defer c.say("triage: the rule's issue is TODO; put the real one in its place")
		}
		return reportWritten(c, dir, written, err)
	})
	return cmd
}

func draftFrom(ctx context.Context, c *console, f *engineFlags, path string, o engine.DraftOptions) (*engine.Draft, error) {
	d, err := pickDump(ctx, c, f, path)
	if err != nil {
		return nil, err
	}
	e, err := f.newEngine(c)
	if err != nil {
		return nil, err
	}
	draft, err := e.Draft(d, o)
	if err == nil && draft.Thin {
		c.warn([]string{"the report gives little to go by, so unrelated bugs may match the rule too; narrow it if you can"})
	}
	return draft, err
}

func reportWritten(c *console, dir string, written []string, err error) error {
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, path := range written {
		text.WriteString("wrote " + report.CleanLine(path) + "\n")
	}
	folder := filepath.Dir(written[len(written)-1])
	path := engine.FindProject(dir)
	if project, err := engine.LoadProject(path); err == nil && !slices.Contains(project.Options.Rules, folder) {
		c.warn([]string{fmt.Sprintf("%s does not list %s under rules; add it, or pass it with -r", path, folder)})
	}
	_, err = fmt.Fprintf(c.out, "%sNext, run: triage test %s\n", &text, report.CleanLine(folder))
	return err
}
