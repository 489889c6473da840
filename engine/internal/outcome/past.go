package outcome

// A Past is what the history knows of a group. It is zero without one. The engine's History describes the fields.
type Past struct {
	Total     int        `json:"total"`
	FirstSeen string     `json:"first_seen"`
	LastSeen  string     `json:"last_seen"`
	Releases  []string   `json:"releases"`
	Days      []DayCount `json:"days"`
	Trend     Trend      `json:"trend"`
	// Why gives the figures behind Trend.
	Why string
}

// A DayCount is a group's sightings on one day.
type DayCount struct {
	Day   string `json:"day"`
	Count int    `json:"count"`
}

// A Trend is a change in how often a failure is seen. It is also the rule of the finding that says so.
type Trend string

// The trends.
const (
	Rising   Trend = "rising"
	Returned Trend = "returned"
)
