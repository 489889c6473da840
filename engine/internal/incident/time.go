package incident

import "time"

// TimeOf reads a dump's time, and gives zero for none. One without a zone is taken as UTC.
func TimeOf(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	return parseTime(text).Time
}
