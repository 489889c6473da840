package history

import (
	"fmt"
	"math"
	"slices"

	"github.com/triage/triage/engine/internal/outcome"
)

const (
	// quietDays is how many days in a row without a failure make its next sighting a return.
	quietDays = 14
	// A day is rising with risingFactor times the usual count, and leastRising or more.
	risingFactor = 5
	leastRising  = 10
	// usualDays is how many of the days before give the usual count. Only days with
	// sightings count, or a failure that a weekly job meets would rise every week.
	usualDays = 14
)

type dayCount struct {
	day   day
	count int
}

// A visit is what one run saw of a group: between which days, and what of that was new to the history.
type visit struct {
	first, last day
	added       []dayCount
}

func (v visit) addedOn(d day) int {
	if i := slices.IndexFunc(v.added, func(added dayCount) bool { return added.day == d }); i >= 0 {
		return v.added[i].count
	}
	return 0
}

// trendOf looks only at the days that are news: the run's last two, up to today, and
// those that it added to the end of the group's past. So old logs raise no old alarms.
func trendOf(days []dayCount, v visit, today day) (trend outcome.Trend, why string) {
	lastKnown := day(math.MaxInt64)
	for _, d := range days {
		if d.count > v.addedOn(d.day) {
			lastKnown = d.day
		}
	}
	for i := len(days) - 1; i > 0; i-- {
		d := days[i]
		isRecent := d.day >= max(today-1, v.first) && d.day <= v.last
		if !isRecent && (d.day < lastKnown || v.addedOn(d.day) == 0) {
			continue
		}
		if quiet := d.day - days[i-1].day - 1; quiet >= quietDays {
			return outcome.Returned, fmt.Sprintf("back on %v, after %d days without it", d.day, int(quiet))
		}
		if usual := median(days[max(0, i-usualDays):i]); d.count >= max(leastRising, risingFactor*usual) {
			return outcome.Rising, fmt.Sprintf("seen %d times on %v, against a usual %d a day", d.count, d.day, usual)
		}
	}
	return "", ""
}

func median(days []dayCount) int {
	counts := make([]int, len(days))
	for i, d := range days {
		counts[i] = d.count
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}
