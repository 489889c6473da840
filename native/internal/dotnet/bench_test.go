package dotnet_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
	"github.com/triage/triage/native/read"
)

// BenchmarkCrashReports reads 2,000 reports with symbols, beside jq on the same files.
func BenchmarkCrashReports(b *testing.B) {
	const reports = 2000
	corpus := dlltest.Corpus(b)
	originals, _ := filepath.Glob(filepath.Join(corpus, "reports", "*", "*.json"))
	folder := b.TempDir()
	var files []string
	var size int64
	for i := range reports {
		data, err := os.ReadFile(originals[i%len(originals)])
		files, size = append(files, filepath.Join(folder, fmt.Sprint(i, ".json"))), size+int64(len(data))
		if err == nil {
			err = os.WriteFile(files[i], data, 0o600)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	b.Run("triage", func(b *testing.B) {
		b.SetBytes(size)
		for b.Loop() {
			r, err := read.New(read.Options{Symbols: []string{filepath.Join(corpus, "bin")}, Jobs: 1})
			if err != nil {
				b.Fatal(err)
			}
			dumps := 0
			count := func(*native.Dump) func() error { return func() error { dumps++; return nil } }
			if err := r.Each(context.Background(), files, read.Handler{Dump: count}); err != nil || dumps != reports {
				b.Fatal(dumps, err)
			}
		}
	})
	b.Run("jq", func(b *testing.B) {
		if _, err := exec.LookPath("jq"); err != nil {
			b.Skip(err)
		}
		b.SetBytes(size)
		for b.Loop() {
			var stderr bytes.Buffer
			jq := exec.Command("jq", append([]string{"-c", ".payload.threads"}, files...)...)
			jq.Stderr = &stderr
			if jq.Run() != nil {
				b.Fatal(stderr.String())
			}
		}
	})
}
