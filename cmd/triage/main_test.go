package main

import (
	"errors"
	"flag"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"triage": main})
}

// TestScripts runs testdata/script/*.txtar. There, $TESTDATA is the module's
// testdata folder, and "status N ARGS..." runs triage and wants exit status N.
func TestScripts(t *testing.T) {
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", testdata)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus},
	})
}

func wantStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 1 {
		ts.Fatalf("usage: status N ARGS...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	var exit *exec.ExitError
	if err := ts.Exec("triage", args[1:]...); errors.As(err, &exit) {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

func TestEveryCommandAndFlagHasHelp(t *testing.T) {
	for _, cmd := range rootCommand(&console{}).Commands() {
		if cmd.Short == "" || cmd.Example == "" || cmd.Args == nil {
			t.Errorf("%s lacks a summary, an example or a count of arguments", cmd.Name())
		}
		for example := range strings.Lines(cmd.Example) {
			if !strings.Contains(example, cmd.CommandPath()) {
				t.Errorf("%s: the example %q is of another command", cmd.Name(), example)
			}
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if f.Usage == "" {
				t.Errorf("%s --%s has no help", cmd.Name(), f.Name)
			}
		})
	}
}

func TestDocKnowsEveryNameThatItCompletes(t *testing.T) {
	names, _ := completeDocName(nil, nil, "")
	for _, want := range []string{"has_frame", "walk", "walk.top", "StackWalkResult", "triage", "scripts"} {
		if !slices.Contains(names, want) {
			t.Errorf("%s is not offered", want)
		}
	}
	for _, name := range names {
		if _, err := reference(name); err != nil {
			t.Error(err)
		}
	}
}
