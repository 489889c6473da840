package engine

// A BaselineEntry is one failure that a baseline marks as known.
type BaselineEntry struct {
	Fingerprint string `json:"fingerprint"`
	Signature   string `json:"signature"`
	// Rules holds the ids of the rules that fired on it.
	Rules []string `json:"rules,omitempty"`
	// Note is the users' own, and is never changed.
	Note string `json:"note"`
}
