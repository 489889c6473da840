package main

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTheBarIsErasedBeforeOtherText(t *testing.T) {
	var screen strings.Builder
	bar := &progressBar{w: &screen}
	bar.update(1<<20, 4<<20)
	bar.draw(2500 * time.Millisecond)
	fmt.Fprintln(erasingWriter{bar, &screen}, "printed")
	bar.stop()
	if bar.draw(time.Minute) {
		t.Error("the bar goes on after stop")
	}
	if got, want := screen.String(), "\r[#####               ] 1.0 of 4.0 MiB, 2s\x1b[K\r\x1b[Kprinted\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
