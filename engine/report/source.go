package report

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// maxSourceEntries bounds the search of a source tree. Files past it are not found.
const maxSourceEntries = 500_000

// blamedFrame returns the frame whose line a person should open first, or nil: the
// cleanup code of a failed walk, or else the innermost application frame, the root cause's before any other.
func blamedFrame(w *native.Walk) *native.Frame {
	if w == nil {
		return nil
	}
	find := func(frames []native.Frame, want func(*native.Frame) bool) *native.Frame {
		for i := range frames {
			if f := &frames[i]; f.File != "" && !f.Hidden && want(f) {
				return f
			}
		}
		return nil
	}
	if f := find(w.Frames, isCleanup); f != nil && failed(w) {
		return f
	}
	inApp := func(f *native.Frame) bool { return f.InApp && f.Line > 0 }
	for _, cause := range slices.Backward(w.Causes) {
		if f := find(cause.Frames, inApp); f != nil {
			return f
		}
	}
	return find(w.Frames, inApp)
}

// sourcePath is as much of a frame's path as the dump tells, with forward
// slashes. The JVM gives only a file's name, and its package gives the folders.
func sourcePath(f *native.Frame, runtime native.Runtime) string {
	file := strings.ReplaceAll(f.File, `\`, "/")
	if f.Kind != native.KindManaged || runtime == native.RuntimeDotnet || strings.Contains(file, "/") {
		return file
	}
	class := f.Class
	if class == "" {
		class = f.Function[:max(strings.LastIndexByte(f.Function, '.'), 0)]
	}
	return strings.ReplaceAll(class[:strings.LastIndexByte(class, '.')+1], ".", "/") + file
}

// A sourceTree finds frames' files in a checkout. It is read on first use.
type sourceTree struct {
	files  fs.FS
	byName map[string][]string
}

// find returns the one file whose path ends most like wanted. A name alone is
// enough only if one of the two paths has no folder.
func (t *sourceTree) find(wanted string) (string, bool) {
	if t.files == nil {
		return "", false
	}
	if t.byName == nil {
		t.read()
	}
	best, bestScore, tied := "", 0, false
	for _, candidate := range t.byName[path.Base(wanted)] {
		switch score := sharedTail(candidate, wanted); {
		case score == 1 && strings.Contains(candidate, "/") && strings.Contains(wanted, "/"):
		case score > bestScore:
			best, bestScore, tied = candidate, score, false
		case score == bestScore:
			tied = true
		}
	}
	return best, best != "" && !tied
}

func (t *sourceTree) read() {
	t.byName = map[string][]string{}
	entries := 0
	// A folder that cannot be read costs only the precision of a location.
	_ = fs.WalkDir(t.files, ".", func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > maxSourceEntries:
			return fs.SkipAll
		case err != nil || name == ".":
		case !entry.IsDir():
			t.byName[entry.Name()] = append(t.byName[entry.Name()], name)
		case strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules":
			return fs.SkipDir
		}
		return nil
	})
}

// sharedTail counts the path elements with which both paths end.
func sharedTail(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	n := 0
	for n < len(as) && n < len(bs) && as[len(as)-1-n] == bs[len(bs)-1-n] {
		n++
	}
	return n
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
	case ".zip", ".jar", ".war", ".tar", ".tgz", ".tzst", ".gz", ".zst":
		return true
	}
	return false
}
