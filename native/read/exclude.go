package read

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// exclusions holds globs of what to leave out. A relative one matches any run of
// whole names in a path, so that it works alike from any folder and inside archives.
type exclusions struct {
	relative, absolute []string
	// here is the current folder. Its own names, which the user did not write, exclude nothing.
	here string
}

func newExclusions(globs []string) (e exclusions, err error) {
	for _, glob := range globs {
		pattern := strings.ReplaceAll(path.Clean(filepath.ToSlash(glob)), "!/", "/") + "/**"
		switch {
		case glob == "" || !doublestar.ValidatePattern(pattern):
			return e, fmt.Errorf("%q is no glob to exclude; write one such as '**/old/**' or '*.gc.log'", glob)
		case filepath.IsAbs(glob):
			e.absolute = append(e.absolute, pattern)
		default:
			e.relative = append(e.relative, "**/"+pattern)
		}
	}
	if len(globs) > 0 {
		e.here, err = os.Getwd()
	}
	return e, err
}

// has takes a file's path, or a member's source.
func (e exclusions) has(source string) bool {
	if e.here == "" || source == stdinPath {
		return false
	}
	absolute := source
	if !filepath.IsAbs(source) {
		absolute = filepath.Join(e.here, source)
	}
	if relative, err := filepath.Rel(e.here, absolute); err == nil {
		source = relative
	}
	return matchesAny(e.relative, source) || matchesAny(e.absolute, absolute)
}

// matchesAny takes an archive as a file, and also as a folder of its members.
func matchesAny(globs []string, source string) bool {
	source = filepath.ToSlash(source)
	asFolder := strings.ReplaceAll(source, "!", "/")
	return slices.ContainsFunc(globs, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, source) || doublestar.MatchUnvalidated(glob, asFolder)
	})
}
