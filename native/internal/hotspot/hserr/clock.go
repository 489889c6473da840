package hserr

import (
	"strings"
	"time"
)

// A clock collects the time of the crash. It is in the summary from JDK 9 on,
// and before that at the end, with the zone on a line of its own.
type clock struct {
	local time.Time
	zone  string
}

func (c *clock) line(line string) bool {
	name, value, _ := strings.Cut(line, ":")
	switch name {
	case "Time", "time":
		value, _, _ = strings.Cut(value, "elapsed time")
		words := strings.Fields(value)
		const dateWords = 5
		if len(words) < dateWords {
			return false
		}
		local, err := time.Parse(time.ANSIC, strings.Join(words[:dateWords], " "))
		if err != nil {
			return false
		}
		c.local, c.zone = local, strings.Join(words[dateWords:], " ")
	case "timezone":
		c.zone = strings.TrimSpace(value)
	case "elapsed time":
	default:
		return false
	}
	return true
}

// rfc3339 gives no zone for an abbreviation such as CST, which can mean several.
func (c *clock) rfc3339() string {
	if c.local.IsZero() {
		return ""
	}
	local := c.local.Format("2006-01-02T15:04:05")
	switch c.zone {
	case "UTC", "GMT", "Coordinated Universal Time":
		return local + "Z"
	}
	for _, layout := range [...]string{"-07", "-0700"} {
		if offset, err := time.Parse(layout, c.zone); err == nil {
			return local + offset.Format("Z07:00")
		}
	}
	return local
}
