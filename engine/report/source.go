package report

import (
	"path"
	"strings"

	"github.com/triage/triage/engine/internal/source"
	"github.com/triage/triage/native"
)

// blamedFrame returns the frame whose line a person should open first, or nil: the
// cleanup code of a failed walk, or else the innermost application frame, the root cause's before any other.
func blamedFrame(w *native.Walk) *native.Frame {
	if w == nil {
		return nil
	}
	for i := range w.Frames {
		if f := &w.Frames[i]; failed(w) && isCleanup(f) && f.File != "" && !f.Hidden {
			return f
		}
	}
	return source.AppFrame(w, func(f *native.Frame) bool { return f.Line > 0 })
}

// outerFile returns the file on disk that holds a dump, and the dump's line if it is a line of that file.
func outerFile(source string, line int) (string, int) {
	for i, c := range source {
		if c == '!' && isPacked(source[:i]) {
			return source[:i], 0
		}
	}
	if isPacked(source) {
		return source, 0
	}
	return source, line
}

// isPacked goes by name, since a "!" can also be part of a plain file's path.
func isPacked(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".zip", ".jar", ".war", ".ear", ".tar", ".tgz", ".tzst", ".tbz2", ".gz", ".zst", ".bz2":
		return true
	}
	return false
}
