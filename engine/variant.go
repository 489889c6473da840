package engine

import "github.com/triage/triage/engine/internal/outcome"

// A Variant is the part of a group whose messages have one shape: the same words, whatever the values.
type Variant struct {
	// Variant is "" for no message, and "..." for all shapes past the limit on a group's.
	Variant string `json:"variant"`
	// Count is the number of sightings.
	Count  int    `json:"count"`
	Status Status `json:"status"`
	// Nearest has, unless the variant is known, up to five failures that are most like it, best first.
	Nearest []Neighbor `json:"nearest"`
	// Frames holds the functions that were compared, innermost first, if [RunOptions].Threads is set and Nearest has any.
	Frames []string `json:"-"`
}

// A Neighbor is a failure that resembles a [Variant]. The two stay apart.
type Neighbor struct {
	Fingerprint string `json:"fingerprint"`
	Variant     string `json:"variant"`
	// Score is from 0 to 1. What few failures share counts most, so it depends on the others too.
	Score     float64 `json:"score"`
	Signature string  `json:"signature"`
	// From is "run", "history" or "baseline": the first of those that has the failure.
	From string `json:"from"`
	// Known says that an issue or the baseline covers it.
	Known bool `json:"known"`
	// Added is what the variant has and this failure lacks, and Removed the reverse.
	Added   Difference `json:"added"`
	Removed Difference `json:"removed"`
	// Frames is as in [Variant].
	Frames []string `json:"-"`
}

// A Difference has the first few frames, and the words of the type and the message, that only one of two failures has.
type Difference struct {
	Frames []string `json:"frames,omitempty"`
	Words  []string `json:"words,omitempty"`
}

func publishVariant(v outcome.Variant) Variant {
	return Variant{Variant: v.Variant, Count: v.Count, Status: Status(v.Status), Frames: v.Frames, Nearest: mapped(v.Nearest, func(n outcome.Neighbor) Neighbor {
		return Neighbor{
			Fingerprint: n.Fingerprint, Variant: n.Variant, Score: n.Score, Signature: n.Signature, From: n.From, Known: n.Known,
			Added: Difference(n.Added), Removed: Difference(n.Removed), Frames: n.Frames,
		}
	})}
}
