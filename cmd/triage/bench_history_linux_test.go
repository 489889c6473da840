package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A failingService writes a log in which bugs fail in turn. Their stacks have 8 of the
// application's 20,000 methods, the first few more often, above 12 frames of one framework.
type failingService struct {
	firstBug, bugs, sightings int
	// start is zero for a log with no times. The others have a sighting a second.
	start time.Time
}

func (s failingService) write(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	words := []string{"order", "cart", "stock", "price", "ledger", "invoice", "parcel", "route", "closed", "missing", "late", "empty"}
	for i := range s.sightings {
		random := rand.New(rand.NewPCG(uint64(s.firstBug+i%s.bugs), 0))
		word := func() string { return words[random.IntN(len(words))] }
		if !s.start.IsZero() {
			fmt.Fprintf(w, "%s ERROR [http-%d] com.acme.Api - request failed\n", s.start.Add(time.Duration(i)*time.Second).Format(time.RFC3339), i%16)
		}
		fmt.Fprintf(w, "java.lang.IllegalStateException: %s %d is %s %s\n", word(), i, word(), word())
		for range 8 {
			method := random.IntN(1 + random.IntN(20_000))
			fmt.Fprintf(w, "\tat com.acme.shop.Class%d.method%d(Class.java:%d)\n", method/10, method%10, 1+method%500)
		}
		for depth := range 12 {
			fmt.Fprintf(w, "\tat org.springframework.web.Filter%d.doFilter(Filter.java:40)\n", depth)
		}
	}
	return errors.Join(w.Flush(), file.Close())
}

func (b bench) writeLogs(logs map[string]failingService) {
	for name, service := range logs {
		if err := service.write(filepath.Join(b.scratch, name)); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkNearest compares 1,000 new groups among 100,000 known ones with a run that has nothing to look up.
func BenchmarkNearest(b *testing.B) {
	s := newBench(b)
	s.writeLogs(map[string]failingService{
		"all.log": {bugs: 100_000, sightings: 100_000}, "known.log": {bugs: 1000, sightings: 1000}, "new.log": {firstBug: 100_000, bugs: 1000, sightings: 1000},
	})
	s.shell("cd $SCRATCH; ./triage run --baseline known.json --update-baseline --history h.db all.log")
	added := func(b *testing.B, laps []lap) {
		b.ReportMetric(laps[0].seconds-laps[1].seconds, "s-added")
		b.ReportMetric(laps[0].mebibytes, "MiB")
	}
	for name, flags := range map[string]string{"baseline": "--baseline known.json", "history": "--baseline known.json --history h.db"} {
		run := "triage run -f json " + flags
		s.race(name, []string{run + " new.log", run + " known.log"}, added)
	}
}

// BenchmarkHistory records 100,000 sightings of 500 bugs in a history of a million.
func BenchmarkHistory(b *testing.B) {
	s := newBench(b)
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for name, starts := range map[string][2]time.Time{"with-times": {start, start.AddDate(0, 0, 12)}, "without-times": {}} {
		s.writeLogs(map[string]failingService{
			"past.log": {bugs: 500, sightings: 1_000_000, start: starts[0]}, "today.log": {bugs: 500, sightings: 100_000, start: starts[1]},
		})
		s.shell("cd $SCRATCH; rm -f past.db; ./triage run --history past.db past.log; rm past.log")
		s.race(name, []string{"cp past.db h.db", "sync h.db", "triage run --history h.db today.log", "triage run today.log"}, func(b *testing.B, laps []lap) {
			against(b, laps[2:])
		})
	}
	s.writeLogs(map[string]failingService{"one.log": {bugs: 1, sightings: 1}})
	s.race("start-up", []string{"triage run one.log"}, against)
	s.race("start-up-with-history", []string{"triage run --history small.db one.log"}, against)
}
