package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// repeated is head and then about size bytes of unit, without holding them all.
func repeated(head, unit string, size int) io.Reader {
	block := strings.Repeat(unit, 1<<20/len(unit))
	parts := []io.Reader{strings.NewReader(head)}
	for range size / len(block) {
		parts = append(parts, strings.NewReader(block))
	}
	return io.MultiReader(parts...)
}

func gzipped(t *testing.T, text string, layers int) string {
	t.Helper()
	for range layers {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
			t.Fatal("cannot compress: ", err)
		}
		text = packed.String()
	}
	return text
}

// runCapped runs triage with 512 MiB for data, in a folder that holds good.jsonl.
func runCapped(t *testing.T, stdin io.Reader, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); testing.Short() || ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("it reads gigabytes, and the race detector's own memory is past the cap")
	}
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -d 524288 && exec triage "$@"`, "sh"}, args...)...)
	var out, errs strings.Builder
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.TempDir(), stdin, &out, &errs
	// Each thread's stack counts against the cap.
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
	if err := os.WriteFile(filepath.Join(cmd.Dir, "good.jsonl"), []byte(corruptWalk), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	const mib, frame = 1 << 20, "\tat a.B.c(B.java:1)\n"
	// Packed twice, so that the outer file stays far below the ratio.
	bomb := gzipped(t, strings.Repeat(gzipped(t, strings.Repeat("a line of a log\n", mib/16), 1), 1200), 1)
	for name, c := range map[string]struct {
		input io.Reader
		want  string
	}{
		"line":            {repeated("", "x", 100*mib), "the line is longer than"},
		"exception":       {repeated("java.lang.Error\n", frame, 40*mib), "a walk has more than"},
		"thread dump":     {repeated("Full thread dump OpenJDK:\n\n\"t\" #1 prio=5 tid=0x1 nid=0x2 runnable\n", frame, 40*mib), "a walk has more than"},
		"JSON record":     {repeated(`{"thread":"`, "x", 140*mib), "the record is larger than"},
		"JSON frames":     {repeated(`{"frames":[`, `{"function":"a.b"},`, 40*mib), "the record has more than"},
		"JSON nulls":      {repeated(`{"frames":[`, `null,`, 40*mib), "the record has more than"},
		"JSON nesting":    {repeated(`{"frames":[],"result":`, "[", 4*mib), "max depth"},
		"archive nesting": {strings.NewReader(gzipped(t, corruptWalk, 12)), "nested more than"},
		"expansion":       {strings.NewReader(bomb), "expands past the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			status, stdout, stderr := runCapped(t, c.input, "run", "-f", "jsonl", "-", "good.jsonl")
			if status != int(exitIncomplete) || strings.Count(stderr, c.want) != 1 || !strings.Contains(stdout, `"good.jsonl"`) || strings.Contains(stdout, `"source":"-"`) {
				t.Errorf("status %d, standard output %.300q, standard error %.300q", status, stdout, stderr)
			}
		})
	}
}

func TestRuleFilePastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	aliases := "a0: &a0 [x, x]\n"
	for i := range 60 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for want, text := range map[string]string{"values": aliases, "deep": "rules: " + strings.Repeat("[", 1<<20)} {
		path := filepath.Join(t.TempDir(), "rules.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if status, _, stderr := runCapped(t, nil, "run", "-r", path, "good.jsonl"); status != int(exitIncomplete) || !strings.Contains(stderr, want) {
			t.Errorf("status %d, standard error %.300q; want %q", status, stderr, want)
		}
	}
}

func TestADeepStackIsReportedUnderAMemoryCap(t *testing.T) {
	var trace bytes.Buffer
	trace.WriteString("Exception in thread \"main\" java.lang.StackOverflowError\n")
	for i := range 250_000 {
		fmt.Fprintf(&trace, "\tat shop.Step%d.run(Step.java:1)\n", i)
	}
	status, stdout, stderr := runCapped(t, &trace, "run", "-f", "text", "-o", "html=report.html", "--fail-on", "never", "-")
	if status != 0 || !strings.Contains(stdout, "shop.Step0.run") {
		t.Errorf("status %d, standard output %.300q, standard error %.300q", status, stdout, stderr)
	}
}
