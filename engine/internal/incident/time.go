package incident

import "time"

// A moment is zero if the report states none.
type moment struct {
	time.Time
	zoned bool
}

func parseTime(text string) moment {
	if text == "" {
		return moment{}
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return moment{t, true}
	}
	t, _ := time.Parse("2006-01-02T15:04:05", text)
	return moment{Time: t}
}

// TimeOf reads a dump's time, and gives zero for none. One without a zone is taken as UTC.
func TimeOf(text string) time.Time { return parseTime(text).Time }

// near allows for a time with no zone, which is off by whole quarters of an hour.
func (m moment) near(other moment, window time.Duration) bool {
	if m.IsZero() || other.IsZero() {
		return false
	}
	apart := m.Sub(other.Time).Abs()
	if apart <= window {
		return true
	}
	return m.zoned != other.zoned && apart <= 14*time.Hour+window && (apart-apart.Round(15*time.Minute)).Abs() <= min(window, otherFolderWindow)
}
