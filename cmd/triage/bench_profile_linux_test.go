package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

// BenchmarkProfile does typical work in this process, for -cpuprofile to record as default.pgo.
// The compiler is guided by that file; docs/performance.md has the command and the gain.
func BenchmarkProfile(b *testing.B) {
	s := newBench(b)
	s.needs("python3", "zstd")
	s.shell(`cd $SCRATCH; $SHARED/logs .; $SHARED/workload . 100000
		zstd -qd $SHARED/corpus/openj9/crowd/core.dmp.zst -o core; zstd -qd $SHARED/corpus/openj9/crowd/javacore.txt.zst -o javacore`)
	b.Chdir(s.scratch)
	for b.Loop() {
		for line, times := range map[string]int{
			"dense.log": 3, "messages.log": 2, "same.log": 1, "-r rules-1000.yaml walks.jsonl": 3, "core": 10, "javacore": 10,
			"--symbols $SHARED/corpus/dotnet/bin $SHARED/corpus/dotnet/reports": 40,
		} {
			args := strings.Fields("run --fail-on never " + strings.ReplaceAll(line, "$SHARED", s.shared))
			for range times {
				if status := execute(args, &console{in: os.Stdin, out: io.Discard, err: io.Discard}); status != exitOK {
					b.Fatalf("%s: %v", line, status)
				}
			}
		}
	}
}
