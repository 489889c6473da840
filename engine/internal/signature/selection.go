package signature

import (
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
)

// New returns a signer. app names the users' own code, and skip the frames to leave out of signatures.
func New(app, skip []string) (Signer, error) {
	var s Signer
	var err error
	if s.app, err = newSelection(app); err != nil {
		return s, fmt.Errorf("app: %w", err)
	}
	if s.skip, err = newSelection(skip); err != nil {
		return s, fmt.Errorf("skip: %w", err)
	}
	return s, nil
}

// A selection is a list of patterns that name code, of which the last that covers a function decides.
type selection []entry

type entry struct {
	pattern *builtins.Pattern
	// takesBack is set by a leading "!".
	takesBack bool
}

func newSelection(entries []string) (selection, error) {
	var s selection
	for _, written := range entries {
		text, takesBack := strings.CutPrefix(written, "!")
		pattern, err := builtins.CompilePattern(text)
		if err != nil {
			return nil, err
		}
		s = append(s, entry{pattern, takesBack})
	}
	return s, nil
}

// has gives otherwise for a function that no entry covers.
func (s selection) has(function string, otherwise bool) bool {
	for i := len(s) - 1; i >= 0; i-- {
		if s[i].pattern.Covers(function) {
			return !s[i].takesBack
		}
	}
	return otherwise
}

// adds reports whether any entry does more than take back.
func (s selection) adds() bool {
	return slices.ContainsFunc(s, func(e entry) bool { return !e.takesBack })
}
