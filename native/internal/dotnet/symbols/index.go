// Package symbols gives .NET frames their source lines and handler types, from
// the DLLs and portable PDBs of the build that ran.
//
// files.go finds the files, also in zips and, by bundle.go, in single-file applications.
// index.go knows them by their ids, and build.go pairs a DLL with its PDB. callsite.go
// places a frame that has an IL offset, and text.go one that has only a line.
package symbols

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/triage/triage/native/internal/dotnet/assembly"
	"github.com/triage/triage/native/internal/dotnet/pdb"
)

// An Index is the DLLs and PDBs under some paths. It opens no file until a .NET
// dump needs one, and parses each at most once. It is safe for concurrent use.
// A nil Index has no symbols.
type Index struct {
	paths   []string
	catalog func() *catalog
	// asked says that a dump had frames for the symbols to place, and helped that they placed one.
	asked, helped atomic.Bool

	mu       sync.Mutex
	warnings map[string]bool
}

// A catalog knows each file by its id, which takes only its headers.
type catalog struct {
	modules []*module
	byMVID  map[string]*module
	// dllsByName and pdbsByName explain a failure to match. Their keys come from stem.
	dllsByName map[string][]string
	pdbsByName map[string][]pdbFile
	pdbsByID   map[pdb.ID][]*file
}

type pdbFile struct {
	path string
	err  error
}

// Open returns the index of paths, which are files or folders. Files of other kinds are ignored.
func Open(paths []string) (*Index, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("symbols: %w", err)
		}
	}
	x := &Index{paths: slices.Clone(paths), warnings: map[string]bool{}}
	x.catalog = sync.OnceValue(func() *catalog { return x.readCatalog(x.list(x.paths)) })
	return x, nil
}

// Warnings returns, sorted, what was wrong with the symbols that were needed so far.
func (x *Index) Warnings() []string {
	if x == nil {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.warnings) == 0 && x.asked.Load() && !x.helped.Load() {
		return []string{strings.Join(x.paths, ", ") + ": these symbols helped no .NET frame; give the DLLs and PDBs, or the single-file application, that ran"}
	}
	return slices.Sorted(maps.Keys(x.warnings))
}

func (x *Index) warn(path, format string, args ...any) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.warnings[path+": "+fmt.Sprintf(format, args...)] = true
}

func (x *Index) readCatalog(files []*file) *catalog {
	c := &catalog{
		byMVID: map[string]*module{}, dllsByName: map[string][]string{},
		pdbsByName: map[string][]pdbFile{}, pdbsByID: map[pdb.ID][]*file{},
	}
	for _, f := range files {
		path := f.path
		if !isAssemblyName(path) {
			id, err := readFrom(f, pdb.ReadID)
			if err == nil {
				c.pdbsByID[id] = append(c.pdbsByID[id], f)
			}
			c.pdbsByName[stem(path)] = append(c.pdbsByName[stem(path)], pdbFile{path, err})
			continue
		}
		mvid, err := readFrom(f, readMVID)
		if err != nil {
			if !errors.Is(err, assembly.ErrNotManaged) {
				x.warn(path, "cannot read the DLL, so it gives no lines: %v", err)
			}
			continue
		}
		m := c.byMVID[mvid]
		if m == nil {
			m = newModule(x, c)
			c.byMVID[mvid], c.modules = m, append(c.modules, m)
		}
		m.copies = append(m.copies, f)
		c.dllsByName[stem(path)] = append(c.dllsByName[stem(path)], path)
	}
	return c
}

func readMVID(file *io.SectionReader) (string, error) {
	image, err := assembly.Open(file)
	if err != nil {
		return "", err
	}
	return image.MVID()
}

// find returns the build with that MVID. A DLL that only shares its name earns a warning.
func (x *Index) find(name, mvid string) *build {
	c := x.catalog()
	x.asked.Store(true)
	if m := c.byMVID[mvid]; m != nil {
		x.helped.Store(true)
		return m.load()
	}
	if name == "" {
		return nil
	}
	for _, path := range c.dllsByName[stem(name)] {
		x.warn(path, "is another build than the one that ran (MVID %s), so it gives no lines", mvid)
	}
	return nil
}
