package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/triage/triage/engine/internal/history"
	"github.com/triage/triage/engine/internal/outcome"
)

// A Trend is a change in how often a failure is seen. Each is also a warning, with the trend as its rule.
type Trend string

// The trends: far more often than on the days before, and back after 14 quiet days or more.
const (
	TrendRising   Trend = "rising"
	TrendReturned Trend = "returned"
)

// History is what the history knows of a group.
type History struct {
	Count int `json:"count"`
	// FirstSeen and LastSeen are in RFC 3339 form, in UTC.
	FirstSeen string `json:"first_seen"`
	LastSeen  string `json:"last_seen"`
	// Releases is in the order in which they first showed the failure.
	Releases []string `json:"releases"`
	// Days has the days with a sighting, oldest first.
	Days []DayCount `json:"days"`
}

// A DayCount is a group's sightings on one day in UTC, such as 2026-10-01.
type DayCount struct {
	Day   string `json:"day"`
	Count int    `json:"count"`
}

func publishHistory(p *outcome.Past) (*History, Trend) {
	if p.Total == 0 {
		return nil, ""
	}
	days := mapped(p.Days, func(d outcome.DayCount) DayCount { return DayCount(d) })
	return &History{Count: p.Total, FirstSeen: p.FirstSeen, LastSeen: p.LastSeen, Releases: p.Releases, Days: days}, Trend(p.Trend)
}

// A HistoryQuery picks groups from a history. The zero value picks all.
type HistoryQuery struct {
	// Fingerprint is the start of one.
	Fingerprint string
	// Text is a part of the signature or of a variant, in any letter case.
	Text string
	// Since picks groups last seen then or later, and NewSince those first seen then or later.
	Since, NewSince time.Time
	// Release picks groups seen in that release, and NewIn those seen in no release before it.
	Release, NewIn string
	Trend          Trend
}

func (q *HistoryQuery) picks(p *outcome.Past) bool {
	// In this form, times sort as text.
	isSince := func(seen string, t time.Time) bool { return seen >= t.UTC().Format(time.RFC3339) }
	return isSince(p.LastSeen, q.Since) && isSince(p.FirstSeen, q.NewSince) && (q.Trend == "" || q.Trend == Trend(p.Trend)) &&
		(q.Release == "" || slices.Contains(p.Releases, q.Release)) && (q.NewIn == "" || slices.Index(p.Releases, q.NewIn) == 0)
}

// A HistoryReport is the answer to a [HistoryQuery].
type HistoryReport struct {
	Schema int `json:"schema"`
	// Groups has the last seen first.
	Groups []HistoryGroup `json:"groups"`
}

// A HistoryGroup is a group over time.
type HistoryGroup struct {
	Fingerprint string `json:"fingerprint"`
	Signature   string `json:"signature"`
	// Trend is as of the last day in the history.
	Trend Trend `json:"trend,omitzero"`
	History
	// Variants is set if the query named a fingerprint. It has the oldest first.
	Variants []HistoryVariant `json:"variants,omitempty"`
}

// A HistoryVariant is how often a variant was seen, and when and where first.
type HistoryVariant struct {
	Variant   string `json:"variant"`
	Count     int    `json:"count"`
	FirstSeen string `json:"first_seen"`
	Source    string `json:"source"`
	Line      int    `json:"line,omitzero"`
}

// QueryHistory reads the history at path.
func QueryHistory(ctx context.Context, path string, q HistoryQuery) (report *HistoryReport, err error) {
	file, err := history.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	groups, err := file.Groups(q.Fingerprint, q.Text)
	if err != nil {
		return nil, err
	}
	report = &HistoryReport{Schema: reportVersion}
	for _, g := range groups {
		if !q.picks(g.Past) {
			continue
		}
		past, trend := publishHistory(g.Past)
		picked := HistoryGroup{Fingerprint: g.Fingerprint, Signature: g.Signature, Trend: trend, History: *past}
		if q.Fingerprint != "" {
			variants, err := file.Variants(g.Fingerprint)
			if err != nil {
				return nil, err
			}
			picked.Variants = mapped(variants, func(v history.VariantPast) HistoryVariant { return HistoryVariant(v) })
		}
		report.Groups = append(report.Groups, picked)
	}
	slices.SortFunc(report.Groups, func(a, b HistoryGroup) int {
		return cmp.Or(cmp.Compare(b.LastSeen, a.LastSeen), b.Count-a.Count, cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	return report, nil
}

// DropHistory forgets the sightings before a day in UTC, and returns their number.
func DropHistory(ctx context.Context, path string, before time.Time) (int, error) {
	file, err := history.Open(ctx, path)
	if err != nil {
		return 0, err
	}
	dropped, err := file.DropBefore(before)
	return dropped, errors.Join(err, file.Close())
}
