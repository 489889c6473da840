package core

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"sync"
	"syscall"

	"github.com/triage/triage/native/internal/platform"
)

// Symbols finds the files under some paths by their names. It lists them when a
// core first needs one, and is safe for concurrent use. Nil has no files.
type Symbols struct {
	byName func() map[string][]string

	mu       sync.Mutex
	warnings map[string]bool
}

// NewSymbols returns the index of paths, which are files or folders.
func NewSymbols(paths []string) *Symbols {
	paths = slices.Clone(paths)
	return &Symbols{byName: sync.OnceValue(func() map[string][]string { return listFiles(paths) }), warnings: map[string]bool{}}
}

func listFiles(roots []string) map[string][]string {
	byName := map[string][]string{}
	for _, root := range roots {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			// The separator makes the walk enter a root that is a link.
			root += string(filepath.Separator)
		}
		// A folder that cannot be listed gets its warning from the runtime's own symbols.
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				byName[entry.Name()] = append(byName[entry.Name()], path)
			}
			return nil
		})
	}
	return byName
}

func (s *Symbols) named(name string) []string {
	if s == nil {
		return nil
	}
	return s.byName()[name]
}

// Warn records what is wrong with one of the files.
func (s *Symbols) Warn(path, text string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnings[path+": "+text] = true
}

// Warnings returns them sorted.
func (s *Symbols) Warnings() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.warnings))
}

// A File is a regular file on this machine. It is open until its core is closed.
type File struct {
	*io.SectionReader
	Path string
	file *os.File
}

// OpenFile looks for a file that the process had at path: by name among the
// symbols, and then at path itself. It returns the first that fits, or nil.
func (c *Core) OpenFile(path string, fits func(*File) bool) *File {
	candidates := c.Symbols.named(platform.BaseName(path))
	// On Windows, a core's path could name another machine's share.
	if filepath.IsAbs(path) && filepath.VolumeName(path) == "" {
		candidates = append(slices.Clip(candidates), path)
	}
	return c.openFirst(candidates, fits)
}

func (c *Core) openFirst(paths []string, fits func(*File) bool) *File {
	for _, path := range paths {
		f := openRegular(path)
		if f == nil {
			continue
		}
		if fits(f) {
			c.opened = append(c.opened, f)
			return f
		}
		f.file.Close()
	}
	return nil
}

// openRegular takes a path that is not to be trusted. It looks before it opens,
// as opening a device can have effects, and again after, as the path may have
// changed. The files of /proc, some of which block, claim to be empty.
func openRegular(path string) *File {
	isPlain := func(info fs.FileInfo, err error) bool {
		return err == nil && info.Mode().IsRegular() && info.Size() > 0
	}
	if !isPlain(os.Stat(path)) {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	info, err := file.Stat()
	if !isPlain(info, err) {
		file.Close()
		return nil
	}
	return &File{SectionReader: io.NewSectionReader(file, 0, info.Size()), Path: path, file: file}
}

// Close closes the files that were opened for the core, but not the core's own.
func (c *Core) Close() {
	for _, f := range c.opened {
		f.file.Close()
	}
	c.opened = nil
}

// A supply is a range of memory whose bytes a file has.
type supply struct {
	start  Address
	size   uint64
	file   io.ReaderAt
	offset int64
}

// Supply has every [Memory] read from a file what the core lacks of a range.
// Ranges must not overlap.
func (c *Core) Supply(start Address, size uint64, file io.ReaderAt, offset int64) {
	c.supplies = slices.Insert(c.supplies, c.suppliesUpTo(start), supply{start, size, file, offset})
}

// SupplyMappings is [Core.Supply] for all that the process had mapped from path.
func (c *Core) SupplyMappings(path string, file io.ReaderAt) {
	for _, f := range c.Files {
		if f.Path == path {
			c.Supply(f.Start, uint64(f.End-f.Start), file, int64(f.Offset))
		}
	}
}

func (c *Core) suppliesUpTo(at Address) int {
	return sort.Search(len(c.supplies), func(i int) bool { return c.supplies[i].start > at })
}

func (c *Core) supplyAt(at Address, cause Cause) (supply, bool) {
	if i := c.suppliesUpTo(at) - 1; i >= 0 && uint64(at-c.supplies[i].start) < c.supplies[i].size {
		// A page that was written to the core, and then lost, may have differed from the file's.
		return c.supplies[i], cause == Omitted || cause == Unmapped
	}
	if l := c.LibraryAt(at); l != nil {
		return l.supplyAt(at)
	}
	return supply{}, false
}
