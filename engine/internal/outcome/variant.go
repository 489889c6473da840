package outcome

// A Variant is the part of a group whose messages have one shape. The engine's Variant describes the fields.
type Variant struct {
	Variant string `json:"variant"`
	Count   int    `json:"count"`
	Status  Status `json:"status"`
	Nearest []Neighbor
	Frames  []string
}

// A Neighbor is a failure that resembles a variant.
type Neighbor struct {
	Fingerprint, Variant string
	Score                float64
	Signature, From      string
	Known                bool
	Added, Removed       Difference
	Frames               []string
}

// A Difference is what one failure has and another lacks.
type Difference struct{ Frames, Words []string }
