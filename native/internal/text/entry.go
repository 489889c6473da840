package text

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/logrecord"
)

// isRead reports whether the record's dumps have been taken out of it.
func (r *record) isRead() bool { return r != nil && len(r.found) > 0 }

// readEntry returns the dumps of a JSON record that has some outside its message.
func (s *scanner) readEntry(e logrecord.Entry) []Found {
	if len(e.Texts) == 0 || s.nesting == maxNesting {
		return nil
	}
	var byText [][]Found
	for _, text := range e.Texts {
		if found := s.readText(text); len(found) > 0 {
			byText = append(byText, found)
		}
	}
	if len(byText) == 0 {
		return nil
	}
	if strings.ContainsAny(e.Message, "\n(") {
		byText = append(byText, s.readText(e.Message))
	}
	return withoutRepeats(byText)
}

// withoutRepeats makes one dump of an event that a layout prints in several
// values, as Log4j's does with each cause. The fullest stays, or else the first.
func withoutRepeats(byText [][]Found) []Found {
	const mostCompared = 100
	all := slices.Concat(byText...)
	if len(byText) == 1 || len(all) > mostCompared {
		return all
	}
	all = all[:0]
	for i, own := range byText {
		for _, f := range own {
			repeated := false
			for j, others := range byText {
				repeated = repeated || j != i && slices.ContainsFunc(others, func(other Found) bool {
					return tellsOf(other, f) && (j < i || !tellsOf(f, other))
				})
			}
			if !repeated {
				all = append(all, f)
			}
		}
	}
	return all
}

// tellsOf reports whether whole has each exception of part.
func tellsOf(whole, part Found) bool {
	if whole.Dump == nil || part.Err != nil {
		return false
	}
	if part.Unread {
		return true
	}
	have, wanted := exceptionsOf(whole.Dump), exceptionsOf(part.Dump)
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(want native.Cause) bool {
		return !slices.ContainsFunc(have, func(got native.Cause) bool {
			sameTop := len(want.Frames) == 0 || len(got.Frames) > 0 && got.Frames[0].Function == want.Frames[0].Function
			return sameTop && (want.Type == "" || want.Type == got.Type)
		})
	})
}

func exceptionsOf(d *native.Dump) []native.Cause {
	const most = 100
	if len(d.Walks) != 1 || d.Walks[0].Exception.Type == "" && len(d.Walks[0].Frames) == 0 {
		return nil
	}
	w := &d.Walks[0]
	all := slices.Concat([]native.Cause{{Type: w.Exception.Type, Frames: w.Frames}}, w.Causes, w.Suppressed)
	return all[:min(len(all), most)]
}
