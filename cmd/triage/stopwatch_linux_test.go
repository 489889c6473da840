package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A bench is a built binary, a scratch folder and the shared material.
type bench struct {
	*testing.B
	triage, scratch, shared string
}

func newBench(b *testing.B) bench {
	b.Helper()
	shared, err := filepath.Abs("../../../shared")
	if _, missing := os.Stat(shared); err != nil || missing != nil {
		b.Skip("needs the corpus, in ../shared")
	}
	s := bench{B: b, scratch: b.TempDir(), shared: shared}
	s.triage = filepath.Join(s.scratch, "triage")
	s.shell("CGO_ENABLED=0 go build -o " + s.triage + " .")
	return s
}

// shell prepares input. $SHARED and $SCRATCH are the two folders.
func (b bench) shell(script string) {
	b.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Env = append(os.Environ(), "SHARED="+b.shared, "SCRATCH="+b.scratch)
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", script, err, output)
	}
}

func (b bench) needs(tools ...string) {
	b.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			b.Skipf("needs %s", tool)
		}
	}
}

// A lap is what one command cost: its median wall time, and its peak resident memory.
type lap struct{ seconds, mebibytes float64 }

// race runs the commands in turn, in the scratch folder, once to warm up and
// then once for each iteration. In them, "triage" is the binary and $SHARED the folder.
func (b bench) race(name string, commands []string, report func(b *testing.B, laps []lap)) {
	b.Run(name, func(sub *testing.B) {
		for _, command := range commands {
			b.time(sub, command)
		}
		times, laps := make([][]float64, len(commands)), make([]lap, len(commands))
		for sub.Loop() {
			for i, command := range commands {
				l := b.time(sub, command)
				times[i], laps[i].mebibytes = append(times[i], l.seconds), max(laps[i].mebibytes, l.mebibytes)
			}
		}
		for i := range laps {
			slices.Sort(times[i])
			laps[i].seconds = times[i][len(times[i])/2]
		}
		sub.ReportMetric(0, "ns/op")
		report(sub, laps)
	})
}

// against reports the first command's cost, and its time over the second's.
func against(b *testing.B, laps []lap) {
	b.ReportMetric(laps[0].seconds*1000, "ms")
	b.ReportMetric(laps[0].mebibytes, "MiB")
	if len(laps) > 1 {
		b.ReportMetric(laps[1].seconds*1000, "yardstick-ms")
		b.ReportMetric(laps[0].seconds/laps[1].seconds, "x-yardstick")
	}
}

func (b bench) time(sub *testing.B, line string) lap {
	var args []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, "$SHARED", b.shared)) {
		if word == "triage" {
			word = b.triage
		}
		if matches, _ := filepath.Glob(filepath.Join(b.scratch, word)); strings.Contains(word, "*") {
			args = append(args, matches...)
		} else {
			args = append(args, word)
		}
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir = b.scratch
	start := time.Now()
	err := command.Run()
	elapsed := time.Since(start)
	var exit *exec.ExitError
	if err != nil && (!errors.As(err, &exit) || exit.ExitCode() != int(exitFound)) {
		sub.Fatalf("%s: %v", line, err)
	}
	usage, _ := command.ProcessState.SysUsage().(*syscall.Rusage)
	return lap{elapsed.Seconds(), float64(usage.Maxrss) / 1024}
}
