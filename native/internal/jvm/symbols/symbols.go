// Package symbols adds what only class files know to Java frames that were read
// from text: FINALLY, and the line and file where only an offset was printed.
//
// catalog.go finds class files by name, in the archives that storage.go reads, and
// release.go chooses among those of a multi-release jar;
// fit.go decides whether one is the class that a frame ran, and method.go
// places the frame in its code.
package symbols

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// An Index finds classes in jars, wars and class folders. It is safe for concurrent use.
type Index struct {
	paths []string

	// mu guards all that follows. A class that has been loaded needs no lock.
	mu      sync.Mutex
	catalog *catalog
	classes map[string][]*class
	// warnings has one message for each file. Of several it keeps the least,
	// so that the order in which dumps arrive makes no difference.
	warnings map[string]string
}

// Open checks that the paths exist. Nothing is read until a Java frame needs
// it, and files that are neither archives nor classes are ignored.
func Open(paths []string) (*Index, error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, err
		}
	}
	return &Index{paths: slices.Clone(paths), classes: map[string][]*class{}, warnings: map[string]string{}}, nil
}

// Warnings returns what was wrong with the symbols, sorted.
func (x *Index) Warnings() []string {
	if x == nil {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Sorted(maps.Values(x.warnings))
}

// warn needs the lock held.
func (x *Index) warn(source string, err error) {
	message := fmt.Sprintf("%s: %v", source, err)
	if old, ok := x.warnings[source]; !ok || message < old {
		x.warnings[source] = message
	}
}

// lookup returns every build of a class, whose name has dots.
func (x *Index) lookup(name string) []*class {
	x.mu.Lock()
	defer x.mu.Unlock()
	builds, ok := x.classes[name]
	if ok {
		return builds
	}
	if x.catalog == nil {
		x.catalog = scan(x.paths, x.warn)
	}
	builds, listed := x.catalog.load(strings.ReplaceAll(name, ".", "/"))
	// Most names in dumps are not the application's, and generated ones have no end.
	if listed {
		x.classes[strings.Clone(name)] = builds
	}
	return builds
}

// Apply gives the dump's Java frames their type, line and file.
//
// A class is used only if it fits all of its frames in the dump: one frame that
// does not fit shows that it is another build, which the others may fit by chance.
func (x *Index) Apply(d *native.Dump) {
	// A core has the code that ran.
	isCore := d.Format == native.FormatJ9Core || d.Format == native.FormatHotSpotCore
	if x == nil || len(x.paths) == 0 || d.Runtime == native.RuntimeDotnet || isCore {
		return
	}
	uses := map[string]*classFrames{}
	eachJavaFrame(d, func(className string, f, callee *native.Frame) {
		u, ok := uses[className]
		if !ok {
			if builds := x.lookup(className); len(builds) > 0 {
				u = &classFrames{builds: builds, frames: map[site][]*native.Frame{}}
			}
			uses[className] = u
		}
		if u != nil {
			s := siteOf(className, f, callee)
			u.frames[s] = append(u.frames[s], f)
		}
	})
	warn := func(source string, err error) {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.warn(source, err)
	}
	for _, u := range uses {
		if u != nil {
			u.apply(javaRelease(d), warn)
		}
	}
}

// eachJavaFrame visits the managed frames of walks, causes and suppressed
// exceptions, each with the managed frame that it called, or nil.
func eachJavaFrame(d *native.Dump, visit func(class string, f, callee *native.Frame)) {
	stack := func(frames []native.Frame) {
		var callee *native.Frame
		for i := range frames {
			if f := &frames[i]; f.Kind == native.KindManaged {
				class := cmp.Or(f.Class, f.Function[:max(0, strings.LastIndexByte(f.Function, '.'))])
				// A hidden class has no file.
				if class != "" && !strings.Contains(class, "/") {
					visit(class, f, callee)
				}
				callee = f
			}
		}
	}
	for i := range d.Walks {
		w := &d.Walks[i]
		stack(w.Frames)
		for _, cause := range slices.Concat(w.Causes, w.Suppressed) {
			stack(cause.Frames)
		}
	}
}

// javaRelease returns the feature release that ran, such as 8 or 21, or 0 if the dump does not say.
func javaRelease(d *native.Dump) int {
	return text.LeadingNumber(strings.TrimPrefix(cmp.Or(d.Attrs["java_version"], d.Version), "1."))
}
