package history

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/triage/triage/engine/internal/outcome"
)

var firstDay = time.Date(2026, 10, 1, 12, 0, 0, 0, time.UTC)

func open(t *testing.T, path string) *File {
	t.Helper()
	f, err := OpenOrCreate(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

// daily returns sightings by the day, from 0, that has so many.
func daily(counts map[int]int) (all []Sighting) {
	for day, count := range counts {
		for i := range count {
			all = append(all, Sighting{Identity: uint64(day)<<48 | uint64(i)<<32, Time: firstDay.AddDate(0, 0, day), Source: "a.log", Line: i, Variant: "closed"})
		}
	}
	return all
}

func record(f *File, release string, sightings []Sighting) (*outcome.Past, error) {
	for i := range sightings {
		sightings[i].Stack = func() []string { return []string{"a.Cart.add", "a.Api.post"} }
	}
	pasts, err := f.Record(release, firstDay.AddDate(0, 0, 100), slices.Values([]Group{{"v1:a", "Oops @ a.Cart.add", slices.Values(sightings)}}))
	if err != nil {
		return nil, err
	}
	return pasts[0], nil
}

func mustRecord(t *testing.T, f *File, release string, sightings []Sighting) *outcome.Past {
	t.Helper()
	past, err := record(f, release, sightings)
	if err != nil {
		t.Fatal(err)
	}
	return past
}

func TestOnlyWhatIsNewIsCounted(t *testing.T) {
	f := open(t, filepath.Join(t.TempDir(), "h.db"))
	twins := []Sighting{{Identity: 7}, {Identity: 7}}
	mustRecord(t, f, "2.3", append(daily(map[int]int{0: 2}), twins...))
	mustRecord(t, f, "again", append(daily(map[int]int{0: 2}), twins...))
	got := mustRecord(t, f, "2.4", daily(map[int]int{0: 2, 1: 1}))
	wantDays := []outcome.DayCount{{Day: "2026-10-01", Count: 2}, {Day: "2026-10-02", Count: 1}, {Day: "2027-01-09", Count: 2}}
	if got.Total != 5 || got.FirstSeen != "2026-10-01T12:00:00Z" || !slices.Equal(got.Releases, []string{"2.3", "2.4"}) || !slices.Equal(got.Days, wantDays) {
		t.Errorf("got %+v", got)
	}
}

func TestTrends(t *testing.T) {
	for name, c := range map[string]struct {
		before, now map[int]int
		want        outcome.Trend
	}{
		"new":                          {nil, map[int]int{0: 500}, ""},
		"steady":                       {map[int]int{0: 90, 1: 110}, map[int]int{2: 200}, ""},
		"rising":                       {map[int]int{0: 1, 1: 2}, map[int]int{2: 10}, outcome.Rising},
		"too few to rise":              {map[int]int{0: 1, 1: 1}, map[int]int{2: 9}, ""},
		"rising before midnight":       {map[int]int{0: 1}, map[int]int{1: 500, 2: 1}, outcome.Rising},
		"a weekly job":                 {map[int]int{0: 100, 7: 100}, map[int]int{14: 100}, ""},
		"13 quiet days":                {map[int]int{0: 1}, map[int]int{14: 1}, ""},
		"14 quiet days":                {map[int]int{0: 1}, map[int]int{15: 1}, outcome.Returned},
		"the same run again":           {map[int]int{0: 1, 15: 1}, map[int]int{15: 1}, outcome.Returned},
		"the day after a return":       {map[int]int{0: 1, 15: 1}, map[int]int{16: 1}, ""},
		"a return within a week's log": {map[int]int{0: 1}, map[int]int{15: 1, 21: 1}, outcome.Returned},
		"an old return, read again":    {map[int]int{0: 1, 15: 1, 21: 1}, map[int]int{0: 1, 15: 1, 21: 1, 22: 1}, ""},
		"an old spike, first read":     {nil, map[int]int{0: 1, 1: 500, 5: 1, 6: 1}, ""},
	} {
		f := open(t, filepath.Join(t.TempDir(), "h.db"))
		if c.before != nil {
			mustRecord(t, f, "", daily(c.before))
		}
		if got := mustRecord(t, f, "", daily(c.now)); got.Trend != c.want {
			t.Errorf("%s: got %q (%s), want %q", name, got.Trend, got.Why, c.want)
		}
	}
}

func TestASightingWithNoTimeHidesNoTrend(t *testing.T) {
	f := open(t, filepath.Join(t.TempDir(), "h.db"))
	returned := daily(map[int]int{0: 1, 15: 1})
	mustRecord(t, f, "", returned)
	undated := []Sighting{{Identity: 1, Stack: func() []string { return nil }}}
	pasts, err := f.Record("", firstDay.AddDate(0, 0, 40), slices.Values([]Group{
		{Fingerprint: "v1:a", Sightings: slices.Values(returned)}, {Fingerprint: "v1:undated", Sightings: slices.Values(undated)},
	}))
	if err != nil || pasts[0].Trend != outcome.Returned {
		t.Errorf("got %+v, %v", pasts, err)
	}
}

func TestATimeFromABrokenClockIsTheRuns(t *testing.T) {
	f := open(t, filepath.Join(t.TempDir(), "h.db"))
	broken := []Sighting{{Identity: 1, Time: firstDay.AddDate(70, 0, 0)}, {Identity: 2, Time: firstDay.AddDate(8000, 0, 0)}}
	mustRecord(t, f, "", broken)
	got := mustRecord(t, f, "", broken)
	if want := []outcome.DayCount{{Day: "2027-01-09", Count: 2}}; !slices.Equal(got.Days, want) {
		t.Errorf("got %+v, want %+v", got.Days, want)
	}
}

func TestRunsAtTheSameTimeAllGetIn(t *testing.T) {
	const runs = 6
	path := filepath.Join(t.TempDir(), "h.db")
	var all sync.WaitGroup
	for day := range runs {
		all.Go(func() {
			f, err := OpenOrCreate(t.Context(), path)
			if err == nil {
				_, err = record(f, "", daily(map[int]int{day: 50}))
				err = errors.Join(err, f.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if groups, err := open(t, path).Groups("", ""); err != nil || len(groups) != 1 || groups[0].Total != 50*runs {
		t.Errorf("got %+v, %v", groups, err)
	}
}

// A copy of the file and its journal, taken while a run writes, is what a kill would leave.
func TestAKilledRunLeavesTheHistoryAsItWas(t *testing.T) {
	folder, afterKill := t.TempDir(), t.TempDir()
	f := open(t, filepath.Join(folder, "h.db"))
	mustRecord(t, f, "", daily(map[int]int{0: 3}))
	_, err := f.Record("", firstDay, func(yield func(Group) bool) {
		sightings := daily(map[int]int{1: 100})
		for i := range sightings {
			sightings[i].Stack = func() []string { return nil }
		}
		yield(Group{"v1:b", "Other", slices.Values(sightings)})
		if err := errors.Join(f.conn.CacheFlush(), os.CopyFS(afterKill, os.DirFS(folder))); err != nil {
			t.Skip("this system cannot copy a locked file:", err)
		}
	})
	if _, missing := os.Stat(filepath.Join(afterKill, "h.db-journal")); err != nil || missing != nil {
		t.Fatal(err, missing)
	}
	if groups, err := open(t, filepath.Join(afterKill, "h.db")).Groups("", ""); err != nil || len(groups) != 1 || groups[0].Total != 3 {
		t.Errorf("got %+v, %v", groups, err)
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	database := func(sql string) func(string) error {
		return func(path string) error {
			conn, err := sqlite3.Open(path)
			if err != nil {
				return err
			}
			return errors.Join(conn.Exec(sql), conn.Close())
		}
	}
	text := func(text string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
	}
	for _, c := range []struct {
		write func(path string) error
		want  string
	}{
		{text("\n"), "no history"},
		{text(strings.Repeat("a line of a log\n", 500)), "no history"},
		{database("CREATE TABLE orders (id)"), "no history"},
		{database("PRAGMA user_version = 1"), "no history"},
		{database("PRAGMA application_id = 0x74726967; PRAGMA user_version = 2"), "upgrade triage"},
	} {
		path := filepath.Join(t.TempDir(), "h.db")
		if err := c.write(path); err != nil {
			t.Fatal(err)
		}
		before, _ := os.ReadFile(path)
		_, err := OpenOrCreate(t.Context(), path)
		after, _ := os.ReadFile(path)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.HasPrefix(err.Error(), path) || !slices.Equal(before, after) {
			t.Errorf("%.20q: got %v, and %d bytes became %d", before, err, len(before), len(after))
		}
	}
}

func TestAWaitForTheFileCanBeInterrupted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "h.db")
	holder := open(t, path)
	ctx, cancel := context.WithCancel(t.Context())
	waiter, err := OpenOrCreate(ctx, path)
	if err := errors.Join(err, holder.conn.Exec("BEGIN IMMEDIATE")); err != nil {
		t.Fatal(err)
	}
	defer waiter.Close()
	time.AfterFunc(10*time.Millisecond, cancel)
	if _, err := record(waiter, "", daily(map[int]int{0: 1})); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestDropBefore(t *testing.T) {
	f := open(t, filepath.Join(t.TempDir(), "h.db"))
	mustRecord(t, f, "", append(daily(map[int]int{1: 2, 2: 3}), Sighting{Time: firstDay, Variant: "old"}))
	if dropped, err := f.DropBefore(firstDay.AddDate(0, 0, 2)); dropped != 3 || err != nil {
		t.Fatalf("dropped %d: %v", dropped, err)
	}
	var left []string
	err := f.EachVariant(func(fingerprint, _, variant string, stack []string) {
		left = append(append(left, fingerprint, variant), stack...)
	})
	if want := []string{"v1:a", "closed", "a.Cart.add", "a.Api.post"}; err != nil || !slices.Equal(left, want) {
		t.Errorf("left %q: %v", left, err)
	}
	_, err = f.DropBefore(firstDay.AddDate(1, 0, 0))
	if groups, _ := f.Groups("", ""); err != nil || groups != nil {
		t.Errorf("left %+v: %v", groups, err)
	}
}

func TestTheManualHasTheSchemaAndItsQueriesRun(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/history.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := strings.Split(string(manual), "```sql\n")[1:]
	if len(blocks) < 2 || !strings.HasPrefix(blocks[0], schema) {
		t.Fatal("docs/history.md lacks the schema, or queries")
	}
	f := open(t, filepath.Join(t.TempDir(), "h.db"))
	for _, block := range blocks[1:] {
		sql, _, _ := strings.Cut(block, "```")
		if err := f.conn.Exec(sql); err != nil {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func TestAGroupWithNoDaysIsNotListed(t *testing.T) {
	f := open(t, filepath.Join(t.TempDir(), "h.db"))
	mustRecord(t, f, "", daily(map[int]int{0: 1}))
	if err := f.conn.Exec("DELETE FROM days"); err != nil {
		t.Fatal(err)
	}
	if groups, err := f.Groups("", ""); len(groups) != 0 || err != nil {
		t.Errorf("got %v, %v", groups, err)
	}
}
