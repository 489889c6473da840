package judge

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/triage/triage/engine/internal/incident"
	"github.com/triage/triage/native"
)

// identity tells a dump from every other, for the history. It stays the same when the file
// is moved, compressed, rotated or added to. Histories store it, so it is a released format.
func identity(d *native.Dump) uint64 {
	var buffer [512]byte
	line := d.Line
	if strings.Contains(d.Time, ".") {
		// So exact a time is enough, and holds in excerpts of a log that overlap.
		line = 0
	}
	text := binary.AppendVarint(binary.AppendVarint(buffer[:0], int64(line)), int64(d.PID))
	add := func(parts ...string) {
		for _, part := range parts {
			text = append(append(text, part...), 0)
		}
	}
	w := &d.Walks[d.Focus()]
	add(d.Time, d.Message, d.FaultAddress, d.Log.Thread, d.Log.Message, d.Test.Suite, d.Test.Name, w.Thread, w.ID, w.Exception.Message, w.RootCause().Message)
	if d.Time == "" {
		// With no time, only its surroundings set it apart.
		_, name := incident.Split(d.Source)
		stem, _, _ := strings.Cut(name, ".log")
		add(stem)
		add(d.Log.Before...)
		// Logback's default layout has the time of day and no date.
		if clock := d.Log.Fields["time"] + d.Attrs["suite_seconds"]; clock != "" {
			add(clock)
		}
	}
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}
