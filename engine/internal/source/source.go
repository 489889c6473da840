// Package source leads from a frame to the users' checkout: the file that it is
// in (source.go), and who owns that file (owners.go).
package source

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
)

// maxEntries bounds the search of a tree. Files past it are not found.
const maxEntries = 500_000

// AppFrame returns the innermost application frame that has a file and suits, the
// root cause's before any other, or nil.
func AppFrame(w *native.Walk, suits func(*native.Frame) bool) *native.Frame {
	find := func(frames []native.Frame) *native.Frame {
		for i := range frames {
			if f := &frames[i]; f.InApp && f.File != "" && !f.Hidden && suits(f) {
				return f
			}
		}
		return nil
	}
	for _, cause := range slices.Backward(w.Causes) {
		if f := find(cause.Frames); f != nil {
			return f
		}
	}
	return find(w.Frames)
}

// Path is as much of a frame's path as the dump tells, with forward
// slashes. The JVM gives only a file's name, and its package gives the folders.
func Path(f *native.Frame, runtime native.Runtime) string {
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

// A Tree finds frames' files in a checkout. It is read on first use, and safe for concurrent use.
type Tree struct {
	// Files may be nil, and then holds nothing.
	Files  fs.FS
	once   sync.Once
	byName map[string][]string
}

// Find returns the one file whose path ends most like wanted. A name alone is
// enough only if one of the two paths has no folder.
func (t *Tree) Find(wanted string) (string, bool) {
	if t.Files == nil {
		return "", false
	}
	t.once.Do(t.read)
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

func (t *Tree) read() {
	t.byName = map[string][]string{}
	entries := 0
	// A folder that cannot be read costs only the precision of a location.
	_ = fs.WalkDir(t.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case entries > maxEntries:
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
