package history

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/triage/triage/engine/internal/outcome"
)

// A day counts from 1970, in UTC.
type day int64

const secondsADay = 24 * 60 * 60

func dayOf(seconds int64) day { return day(math.Floor(float64(seconds) / secondsADay)) }

func (d day) String() string { return time.Unix(int64(d)*secondsADay, 0).UTC().Format(time.DateOnly) }

// A span is a number of sightings, and the times of the first and the last.
type span struct {
	count       int
	first, last int64
}

func (s span) join(other span) span {
	if s.count == 0 {
		return other
	}
	return span{s.count + other.count, min(s.first, other.first), max(s.last, other.last)}
}

// A dayRow is one release's sightings on one day.
type dayRow struct {
	span
	release string
}

// dayRows are a group's, in order of time.
type dayRows []dayRow

func (f *File) daysOf(group int64) (rows dayRows, err error) {
	err = f.query("SELECT count, first_time, last_time, release FROM days WHERE group_id = ?", func(row *sqlite3.Stmt) error {
		rows = append(rows, dayRow{span{row.ColumnInt(0), row.ColumnInt64(1), row.ColumnInt64(2)}, row.ColumnText(3)})
		return nil
	}, group)
	slices.SortStableFunc(rows, func(a, b dayRow) int { return cmp.Compare(a.first, b.first) })
	return rows, err
}

func (rows dayRows) past(v visit, today day) *outcome.Past {
	past := &outcome.Past{}
	var all span
	var days []dayCount
	for _, row := range rows {
		all = all.join(row.span)
		if row.release != "" && !slices.Contains(past.Releases, row.release) {
			past.Releases = append(past.Releases, row.release)
		}
		if d := dayOf(row.first); len(days) == 0 || days[len(days)-1].day != d {
			days = append(days, dayCount{day: d})
		}
		days[len(days)-1].count += row.count
	}
	for _, d := range days {
		past.Days = append(past.Days, outcome.DayCount{Day: d.day.String(), Count: d.count})
	}
	past.Total, past.FirstSeen, past.LastSeen = all.count, timeText(all.first), timeText(all.last)
	past.Trend, past.Why = trendOf(days, v, today)
	return past
}

func timeText(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }

// A Remembered is a group in the history.
type Remembered struct {
	Fingerprint, Signature string
	*outcome.Past
}

// Groups returns the groups whose fingerprint starts with a prefix, and whose signature or
// one of whose variants has a text. Their trends are as of the history's last day.
func (f *File) Groups(prefix, text string) (groups []Remembered, err error) {
	const sql = `SELECT id, fingerprint, signature, (SELECT max(last_time) FROM days) FROM groups
		WHERE instr(fingerprint, ?1) = 1 AND (instr(lower(signature), lower(?2))
			OR EXISTS (SELECT 1 FROM variants WHERE group_id = groups.id AND instr(lower(variant), lower(?2))))`
	err = f.query(sql, func(row *sqlite3.Stmt) error {
		rows, err := f.daysOf(row.ColumnInt64(0))
		if len(rows) == 0 {
			// Someone has deleted its days by hand.
			return err
		}
		today := dayOf(row.ColumnInt64(3))
		groups = append(groups, Remembered{row.ColumnText(1), row.ColumnText(2), rows.past(visit{first: math.MinInt64, last: today}, today)})
		return err
	}, prefix, text)
	return groups, f.explain(err)
}

// A VariantPast is how often a variant was seen, and when and where first.
type VariantPast struct {
	Variant   string
	Count     int
	FirstSeen string
	Source    string
	Line      int
}

// Variants returns those of a group, oldest first.
func (f *File) Variants(fingerprint string) (variants []VariantPast, err error) {
	// Beside min(), SQLite takes bare columns from the row that has the least.
	const sql = `SELECT variant, count(*), min(time), source, line FROM sightings JOIN variants ON variants.id = variant_id
		WHERE sightings.group_id = (SELECT id FROM groups WHERE fingerprint = ?) GROUP BY variant_id ORDER BY 3, 1`
	err = f.query(sql, func(row *sqlite3.Stmt) error {
		variants = append(variants, VariantPast{row.ColumnText(0), row.ColumnInt(1), timeText(row.ColumnInt64(2)), row.ColumnText(3), row.ColumnInt(4)})
		return nil
	}, fingerprint)
	return variants, f.explain(err)
}

// EachVariant passes on every variant of every group, newest first. The stack holds only during the call.
func (f *File) EachVariant(use func(fingerprint, signature, variant string, stack []string)) error {
	const sql = "SELECT fingerprint, signature, variant, frames FROM variants JOIN groups ON groups.id = group_id ORDER BY variants.id DESC"
	var stack []string
	return f.explain(f.query(sql, func(row *sqlite3.Stmt) error {
		stack = slices.AppendSeq(stack[:0], strings.SplitSeq(row.ColumnText(3), "\n"))
		use(row.ColumnText(0), row.ColumnText(1), row.ColumnText(2), stack)
		return nil
	}))
}
