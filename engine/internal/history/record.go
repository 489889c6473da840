package history

import (
	"iter"
	"math"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/triage/triage/engine/internal/outcome"
)

// A Group is what a run saw of one fingerprint.
type Group struct {
	Fingerprint, Signature string
	Sightings              iter.Seq[Sighting]
}

// A Sighting is one occurrence.
type Sighting struct {
	// Identity is the same whenever the same input is read.
	Identity uint64
	// Time is zero if the input states none.
	Time    time.Time
	Source  string
	Line    int
	Variant string
	// Stack is called for a variant that the history lacks.
	Stack func() []string
}

// maxSecondsAhead tells a broken clock, whose one sighting would make all others look old for good.
const maxSecondsAhead = 10 * 365 * secondsADay

// A recording is the work on one run.
type recording struct {
	*File
	release string
	now     int64
}

// An addition is what a run's sightings of one group came to.
type addition struct {
	id int64
	visit
	// lastStated leaves out sightings with no time, which would make the run's dated ones look old.
	lastStated day
}

// Record adds the sightings that the history lacks. It returns each group's past, which includes them.
func (f *File) Record(release string, now time.Time, groups iter.Seq[Group]) (pasts []*outcome.Past, err error) {
	r := recording{File: f, release: release, now: now.Unix()}
	err = f.write(func() error {
		var additions []addition
		var today day
		for g := range groups {
			a, err := r.group(g)
			if err != nil {
				return err
			}
			additions, today = append(additions, a), max(today, a.lastStated)
		}
		for _, a := range additions {
			days, err := f.daysOf(a.id)
			if err != nil {
				return err
			}
			pasts = append(pasts, days.past(a.visit, today))
		}
		return nil
	})
	return pasts, f.explain(err)
}

const (
	insertSighting = "INSERT OR IGNORE INTO sightings VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
	addToDay       = `INSERT INTO days VALUES (?1, date(?4, 'unixepoch'), ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
		SET count = count + ?3, first_time = min(first_time, ?4), last_time = max(last_time, ?5)`
)

func (r *recording) group(g Group) (addition, error) {
	id, err := r.groupID(g)
	if err != nil {
		return addition{}, err
	}
	a := addition{id: id, visit: visit{first: math.MaxInt64, last: math.MinInt64}}
	variants, added := map[string]int64{}, map[day]span{}
	// Two inputs of one run that are alike in every way are still two, as they are in its report.
	copies := map[uint64]uint32{}
	for s := range g.Sightings {
		if variants[s.Variant] == 0 {
			if variants[s.Variant], err = r.variantID(id, s); err != nil {
				return a, err
			}
		}
		stated, at := int64(0), r.now
		if !s.Time.IsZero() && s.Time.Unix() < r.now+maxSecondsAhead {
			stated, at = s.Time.Unix(), s.Time.Unix()
			a.lastStated = max(a.lastStated, dayOf(at))
		}
		identity := int64(s.Identity + uint64(copies[s.Identity]))
		copies[s.Identity]++
		if err := r.exec(insertSighting, id, stated, identity, variants[s.Variant], at, r.release, s.Source, int64(s.Line)); err != nil {
			return a, err
		}
		a.first, a.last = min(a.first, dayOf(at)), max(a.last, dayOf(at))
		if r.conn.Changes() > 0 {
			added[dayOf(at)] = added[dayOf(at)].join(span{1, at, at})
		}
	}
	for d, s := range added {
		a.added = append(a.added, dayCount{d, s.count})
		if err := r.exec(addToDay, id, r.release, int64(s.count), s.first, s.last); err != nil {
			return a, err
		}
	}
	return a, nil
}

func (r *recording) groupID(g Group) (int64, error) {
	id, err := r.id("SELECT id FROM groups WHERE fingerprint = ?", g.Fingerprint)
	if id != 0 || err != nil {
		return id, err
	}
	err = r.exec("INSERT INTO groups VALUES (NULL, ?, ?)", g.Fingerprint, g.Signature)
	return r.conn.LastInsertRowID(), err
}

func (r *recording) variantID(group int64, s Sighting) (int64, error) {
	id, err := r.id("SELECT id FROM variants WHERE group_id = ? AND variant = ?", group, s.Variant)
	if id != 0 || err != nil {
		return id, err
	}
	err = r.exec("INSERT INTO variants VALUES (NULL, ?, ?, ?)", group, s.Variant, strings.Join(s.Stack(), "\n"))
	return r.conn.LastInsertRowID(), err
}

// id gives 0 for no row.
func (f *File) id(sql string, args ...any) (id int64, err error) {
	err = f.query(sql, func(row *sqlite3.Stmt) error {
		id = row.ColumnInt64(0)
		return nil
	}, args...)
	return id, err
}
