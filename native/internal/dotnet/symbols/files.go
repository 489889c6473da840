package symbols

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/dotnet/metadata"
	"github.com/triage/triage/native/internal/platform"
)

const (
	// maxPackedSize bounds one compressed member, once it is unpacked.
	maxPackedSize = 512 << 20
	// maxKept bounds the single-file applications from zips, which stay in memory.
	maxKept = 1 << 30
)

// A file is a DLL, a PDB or a holder of them: on disk, or in another file.
type file struct {
	// path is "app.zip!bin/App.dll" for a member.
	path string
	// holder is nil for a file on disk, and data is set for one that is kept in memory.
	holder *file
	data   []byte
	extent
}

// An extent is where a member is in its holder.
type extent struct {
	offset, stored, size int64
	deflated             bool
}

func (f *file) member(name string, e extent) *file {
	return &file{path: f.path + "!" + name, holder: f, extent: e}
}

func readFrom[T any](f *file, read func(*io.SectionReader) (T, error)) (T, error) {
	var none T
	if f.data != nil {
		return read(inMemory(f.data))
	}
	if f.holder != nil {
		return readFrom(f.holder, func(holder *io.SectionReader) (T, error) {
			content, err := f.unpack(holder)
			if err != nil {
				return none, err
			}
			return read(content)
		})
	}
	opened, err := os.Open(f.path)
	if err != nil {
		return none, cause(err)
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return none, cause(err)
	}
	return read(io.NewSectionReader(opened, 0, info.Size()))
}

func (e extent) unpack(holder *io.SectionReader) (*io.SectionReader, error) {
	if e.offset < 0 || e.stored < 0 || e.stored > holder.Size()-e.offset {
		return nil, errors.New("it runs past the end of the file that it is in")
	}
	stored := io.NewSectionReader(holder, e.offset, e.stored)
	if !e.deflated {
		return stored, nil
	}
	if e.size > maxPackedSize {
		return nil, fmt.Errorf("it unpacks to more than %d bytes", maxPackedSize)
	}
	data, err := io.ReadAll(io.LimitReader(flate.NewReader(stored), e.size))
	return inMemory(data), err
}

func inMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func readAll(content *io.SectionReader) ([]byte, error) {
	return metadata.ReadAt(content, 0, content.Size(), "file")
}

// cause drops the path from a file system error, since a warning starts with it.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func isAssemblyName(path string) bool { return hasExtension(path, ".dll", ".exe") }

// bareName is a file's name without folder, holder or extension, and stem is that in lower case.
func bareName(path string) string {
	name := platform.BaseName(path[strings.LastIndexByte(path, '!')+1:])
	return strings.TrimSuffix(name, filepath.Ext(name))
}

func stem(path string) string { return strings.ToLower(bareName(path)) }

// A lister finds DLLs and PDBs: in folders, zips, NuGet packages and single-file applications.
type lister struct {
	index *Index
	found map[string]*file
	kept  int64
}

// list returns the DLLs and PDBs under paths, sorted.
func (x *Index) list(paths []string) []*file {
	l := lister{index: x, found: map[string]*file{}}
	for _, root := range paths {
		if info, err := os.Stat(root); err == nil && !info.IsDir() {
			l.addNamed(root)
			continue
		}
		// The separator makes the walk enter a root that is a link. The callback never fails.
		_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				x.warn(path, "cannot look for DLLs here: %v", cause(err))
			} else {
				l.addPath(path)
			}
			return nil
		})
	}
	return slices.SortedFunc(maps.Values(l.found), func(a, b *file) int { return strings.Compare(a.path, b.path) })
}

// addNamed takes a DLL or an application with the PDB beside it.
func (l *lister) addNamed(path string) {
	l.addPath(path)
	for _, f := range slices.Collect(maps.Values(l.found)) {
		if isAssemblyName(f.path) && (f.path == filepath.Clean(path) || f.holder != nil && f.holder.path == filepath.Clean(path)) {
			l.addPath(filepath.Join(filepath.Dir(path), bareName(f.path)+".pdb"))
		}
	}
}

func (l *lister) addPath(path string) {
	// Stat follows a link, and keeps a pipe from being opened.
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		l.add(&file{path: filepath.Clean(path)})
	}
}

func (l *lister) add(f *file) {
	if isAssemblyName(f.path) || hasExtension(f.path, ".pdb") {
		l.found[f.path] = f
	}
	var err error
	switch {
	case hasExtension(f.path, ".zip", ".nupkg", ".snupkg") && f.holder == nil:
		err = l.addZip(f)
	case mayBeApplication(f.path):
		err = l.addBundle(f)
	}
	if err != nil {
		l.index.warn(f.path, "cannot look for DLLs here: %v", err)
	}
}

// mayBeApplication rules out what is commonest beside one. On Linux an application has no extension, but its name can have dots.
func mayBeApplication(path string) bool {
	return !hasExtension(path, ".dll", ".pdb", ".so", ".dylib", ".json", ".xml", ".cs", ".class", ".jar", ".js", ".txt", ".log")
}

func (l *lister) addZip(f *file) error {
	members, err := readFrom(f, func(content *io.SectionReader) ([]*file, error) {
		archive, err := zip.NewReader(content, content.Size())
		if err != nil {
			return nil, err
		}
		var members []*file
		for _, m := range archive.File {
			// A member that cannot be found or unpacked is reported if it is a DLL or a PDB, when that is read.
			offset, _ := m.DataOffset()
			members = append(members, f.member(m.Name, extent{offset, int64(m.CompressedSize64), int64(m.UncompressedSize64), m.Method != zip.Store}))
		}
		return members, nil
	})
	for _, m := range members {
		l.add(m)
	}
	return err
}

func (l *lister) addBundle(f *file) error {
	if !f.startsAsProgram() {
		return nil
	}
	entries, err := readFrom(f, readBundle)
	if len(entries) > 0 && f.deflated {
		l.kept += f.size
		if l.kept > maxKept {
			return fmt.Errorf("the applications in zips take more than %d bytes", maxKept)
		}
		f.data, err = readFrom(f, readAll)
	}
	for name, e := range entries {
		if isAssemblyName(name) || hasExtension(name, ".pdb") {
			m := f.member(name, e)
			l.found[m.path] = m
		}
	}
	return err
}

// startsAsProgram unpacks no more of a member than its head.
func (f *file) startsAsProgram() bool {
	head := *f
	head.size = programHeadSize
	is, _ := readFrom(&head, func(content *io.SectionReader) (bool, error) {
		start, err := metadata.ReadAt(content, 0, programHeadSize, "header")
		return err == nil && isProgram(start), err
	})
	return is
}
