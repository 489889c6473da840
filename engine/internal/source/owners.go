package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native"
)

// Owners is a CODEOWNERS file with the checkout that it describes. It is safe for concurrent use.
type Owners struct {
	sections []*section
	tree     Tree
	// byPath holds the owner of each frame's path so far, as a file may have thousands of patterns.
	byPath sync.Map
}

// ParseOwners takes the text of the CODEOWNERS file at path.
func ParseOwners(path string, text []byte) (*Owners, error) {
	sections, err := parseSections(strings.TrimPrefix(string(text), "\uFEFF"))
	if err != nil {
		return nil, err
	}
	root := filepath.Dir(path)
	// The hosts also look for the file in these folders of a checkout.
	if slices.Contains([]string{".github", ".gitlab", ".gitea", "docs"}, filepath.Base(root)) {
		root = filepath.Dir(root)
	}
	return &Owners{sections: sections, tree: Tree{Files: os.DirFS(root)}}, nil
}

// Of returns the owners of the walk's first application frame, with blanks between them. Nil has none.
func (o *Owners) Of(w *native.Walk, runtime native.Runtime) string {
	if o == nil {
		return ""
	}
	frame := AppFrame(w, func(*native.Frame) bool { return true })
	if frame == nil {
		return ""
	}
	path := Path(frame, runtime)
	owner, known := o.byPath.Load(path)
	if !known {
		owner = o.ofPath(path)
		o.byPath.Store(strings.Clone(path), owner)
	}
	return owner.(string)
}

// ofPath takes a file that the checkout lacks as the dump gives it, which patterns with no leading folder still fit.
func (o *Owners) ofPath(path string) string {
	if found, ok := o.tree.Find(path); ok {
		path = found
	}
	var names []string
	for _, s := range o.sections {
		for _, name := range s.ownersOf(strings.TrimPrefix(path, "/")) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return strings.Join(names, " ")
}
