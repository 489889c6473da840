package core

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

func TestProblemsPastTheLimitAreCounted(t *testing.T) {
	troubled := Reader{Owns: func(*Core) bool { return true }, Read: func(_ context.Context, c *Core) (*native.Dump, error) {
		c.Problem("thread 0")
		for thread := range maxProblems + 3 {
			c.Problem("thread %d", thread)
		}
		return &native.Dump{Problems: []string{"its own"}}, nil
	}}
	file := coreFile(1000, load(0x10000, 500, 4096, 4096))
	d, err := Readers{troubled}.Read(t.Context(), bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(d.Problems, "; ")
	if !strings.HasPrefix(got, "the dump is cut short") || !strings.Contains(got, "its own; thread 0; thread 1;") || !strings.HasSuffix(got, "thread 49; and 3 more problems") {
		t.Errorf("got %s", got)
	}
}

func TestALongProblemIsCut(t *testing.T) {
	var c Core
	var d native.Dump
	c.Problem("the methods of %s have no names", strings.Repeat("x", 1<<16))
	c.addProblems(&d)
	if got := len(strings.Join(d.Problems, "")); got != 8<<10 {
		t.Errorf("got %d bytes", got)
	}
}
