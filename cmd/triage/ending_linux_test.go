package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const corruptWalk = `{"thread": "a", "result": "STACK_CORRUPT", "frames": [{"function": "shop.Cart.close", "type": "FINALLY"}]}` + "\n"

// A pipeline is a triage process between two pipes, in a folder of its own.
type pipeline struct {
	*exec.Cmd
	in     io.WriteCloser
	out    io.ReadCloser
	stderr strings.Builder
}

func startPipeline(t *testing.T, args ...string) *pipeline {
	t.Helper()
	p := &pipeline{Cmd: exec.CommandContext(t.Context(), "triage", args...)}
	p.Dir, p.Stderr = t.TempDir(), &p.stderr
	var inErr, outErr error
	p.in, inErr = p.StdinPipe()
	p.out, outErr = p.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.Start()); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *pipeline) wantCleanEnd(t *testing.T, message string) {
	t.Helper()
	_ = p.Wait() // The status is checked next.
	left, err := os.ReadDir(p.Dir)
	if p.ProcessState.ExitCode() != int(exitIncomplete) || !strings.HasSuffix(p.stderr.String(), message) || len(left) > 0 || err != nil {
		t.Errorf("%v, standard error %q, files left %v, %v", p.ProcessState, p.stderr.String(), left, err)
	}
}

func TestFindingsStreamUntilThePipeCloses(t *testing.T) {
	p := startPipeline(t, "run", "--format", "jsonl", "-")
	if _, err := io.WriteString(p.in, corruptWalk); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(p.out).ReadString('\n'); err != nil || !strings.Contains(line, "corrupt-in-finally") {
		t.Fatalf("with the input still open, got %q, %v", line, err)
	}
	if err := p.out.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(p.in, corruptWalk); err != nil {
		t.Fatal(err)
	}
	p.wantCleanEnd(t, "")
}

func TestAnInterruptEndsAPipeAndTheReportFollows(t *testing.T) {
	p := startPipeline(t, "run", "-o", "text=report.txt", "--baseline", "known.json", "--update-baseline", "-")
	// More than a pipe holds, so the run is under way when this returns.
	trace := "java.lang.IllegalStateException: closed\n\tat shop.Cart.close(Cart.java:1)\n"
	if _, err := io.WriteString(p.in, strings.Repeat(trace, 20000)); err != nil {
		t.Fatal(err)
	}
	if err := p.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_ = p.Wait() // The status is checked next.
	if p.ProcessState.ExitCode() != int(exitIncomplete) || !strings.Contains(p.stderr.String(), "interrupted") {
		t.Errorf("%v, standard error %q", p.ProcessState, p.stderr.String())
	}
	if report, err := os.ReadFile(filepath.Join(p.Dir, "report.txt")); !strings.Contains(string(report), "shop.Cart.close") {
		t.Errorf("the report is %q, %v", report, err)
	}
	if left, err := os.ReadDir(p.Dir); len(left) != 1 {
		t.Errorf("a run that was cut short must leave the report alone, and no baseline: %v, %v", left, err)
	}
}
