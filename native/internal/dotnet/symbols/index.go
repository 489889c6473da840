// Package symbols gives .NET frames their source lines and handler types, from
// the DLLs and portable PDBs of the build that ran.
//
// index.go finds the files and build.go pairs a DLL with its PDB. callsite.go places
// a frame that has an IL offset, and text.go one that has only a line.
package symbols

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/triage/triage/native/internal/dotnet/assembly"
	"github.com/triage/triage/native/internal/dotnet/pdb"
)

// An Index is the DLLs and PDBs under some paths. It opens no file until a .NET
// dump needs one, and parses each at most once. It is safe for concurrent use.
// A nil Index has no symbols.
type Index struct {
	catalog func() *catalog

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
	pdbsByID   map[pdb.ID][]string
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
	paths = slices.Clone(paths)
	x := &Index{warnings: map[string]bool{}}
	x.catalog = sync.OnceValue(func() *catalog { return x.readCatalog(x.list(paths)) })
	return x, nil
}

// Warnings returns, sorted, what was wrong with the symbols that were needed so far.
func (x *Index) Warnings() []string {
	if x == nil {
		return nil
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Sorted(maps.Keys(x.warnings))
}

func (x *Index) warn(path, format string, args ...any) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.warnings[path+": "+fmt.Sprintf(format, args...)] = true
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func isAssemblyName(path string) bool {
	return hasExtension(path, ".dll") || hasExtension(path, ".exe")
}

// stem is a file's name without folder, extension or letter case.
func stem(path string) string {
	name := filepath.Base(path)
	return strings.ToLower(strings.TrimSuffix(name, filepath.Ext(name)))
}

// list returns the DLLs and PDBs under paths, sorted.
func (x *Index) list(paths []string) []string {
	var files []string
	add := func(path string) {
		if isAssemblyName(path) || hasExtension(path, ".pdb") {
			// Stat follows a link, and keeps a pipe from being opened.
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				files = append(files, filepath.Clean(path))
			}
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && !info.IsDir() {
			add(root)
			if isAssemblyName(root) {
				add(strings.TrimSuffix(root, filepath.Ext(root)) + ".pdb")
			}
			continue
		}
		// The separator makes the walk enter a root that is a link. The callback never fails.
		_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				x.warn(path, "cannot look for DLLs here: %v", cause(err))
			} else {
				add(path)
			}
			return nil
		})
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// cause drops the path from a file system error, since a warning starts with it.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func (x *Index) readCatalog(files []string) *catalog {
	c := &catalog{
		byMVID: map[string]*module{}, dllsByName: map[string][]string{},
		pdbsByName: map[string][]pdbFile{}, pdbsByID: map[pdb.ID][]string{},
	}
	for _, path := range files {
		if !isAssemblyName(path) {
			id, err := readFrom(path, pdb.ReadID)
			if err == nil {
				c.pdbsByID[id] = append(c.pdbsByID[id], path)
			}
			c.pdbsByName[stem(path)] = append(c.pdbsByName[stem(path)], pdbFile{path, err})
			continue
		}
		mvid, err := readFrom(path, readMVID)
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
		m.paths = append(m.paths, path)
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

func readFrom[T any](path string, read func(*io.SectionReader) (T, error)) (T, error) {
	var none T
	file, err := os.Open(path)
	if err != nil {
		return none, cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return none, cause(err)
	}
	return read(io.NewSectionReader(file, 0, info.Size()))
}

// find returns the build with that MVID. A DLL that only shares its name earns a warning.
func (x *Index) find(name, mvid string) *build {
	c := x.catalog()
	if m := c.byMVID[mvid]; m != nil {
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
