package symbols

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/triage/triage/native/internal/jvm/classfile"
)

// Past a limit, the file concerned gets a warning and is not used.
const (
	// maxNesting allows a jar in a war in an ear in a zip, and one more.
	maxNesting = 5
	// maxArchives, maxEntries and maxUnpacked count over all the symbols.
	maxArchives = 100_000
	maxEntries  = 5_000_000
	maxUnpacked = 4 << 30
	// maxNestedSize applies to a compressed archive inside another, which must be unpacked to memory.
	maxNestedSize = 512 << 20
	maxClassSize  = 16 << 20
	// maxBuilds is how many files of one class are tried.
	maxBuilds = 64
)

// An origin says where a class file is.
type origin struct {
	// source is the path, as "a.war!WEB-INF/lib/b.jar!com/acme/Shop.class" in archives.
	source string
	// archive is the path of the archive that holds it, or "".
	archive string
	// release is the N of META-INF/versions/N, or 0.
	release int
}

// An entry is a class file: a member of the archive at path, or else the file at path.
type entry struct {
	path   string
	member *zip.File
}

// A catalog lists class files by their base name. That way it does not matter
// what lies above the package's folders: BOOT-INF/classes, build/classes/java/main.
type catalog struct {
	entries  map[string][]entry
	warn     func(source string, err error)
	unpacked unpackedArchives

	archives, members int
	unpackedBytes     uint64
}

func scan(paths []string, warn func(source string, err error)) *catalog {
	c := &catalog{entries: map[string][]entry{}, warn: warn}
	visited := map[string]bool{}
	for _, p := range paths {
		c.addPath(p, true, visited)
	}
	if len(c.entries) == 0 {
		warn(strings.Join(paths, ", "), errors.New("no Java class is in these symbols; give jars, wars or class folders"))
	}
	return c
}

// addPath follows links, as build tools make folders of them, and visits each target once.
func (c *catalog) addPath(p string, named bool, visited map[string]bool) {
	info, err := os.Stat(p)
	if err == nil && !info.IsDir() && strings.HasSuffix(p, ".class") {
		if info.Mode().IsRegular() {
			c.addClass(filepath.Base(p), entry{path: p})
		}
		return
	}
	if err != nil {
		if isArchiveName(p) || !errors.Is(err, fs.ErrNotExist) {
			c.warn(p, withoutPath(err))
		}
		return
	}
	isArchive := info.Mode().IsRegular() && (isArchiveName(p) || named && startsLikeZip(p))
	if !isArchive && !info.IsDir() {
		return
	}
	if target, err := filepath.EvalSymlinks(p); err == nil {
		target, _ = filepath.Abs(target)
		if visited[target] {
			return
		}
		visited[target] = true
	}
	if isArchive {
		c.addArchiveFile(p, info.Size())
		return
	}
	children, err := os.ReadDir(p)
	if err != nil {
		c.warn(p, withoutPath(err))
	}
	for _, child := range children {
		c.addPath(filepath.Join(p, child.Name()), false, visited)
	}
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func isArchiveName(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".jar", ".war", ".ear", ".zip", ".jmod", ".sar", ".nar", ".hpi", ".jpi":
		return true
	}
	return false
}

func startsLikeZip(p string) bool {
	var head [4]byte
	_, err := (&diskFile{path: p}).ReadAt(head[:], 0)
	return err == nil && string(head[:]) == "PK\x03\x04"
}

func (c *catalog) addClass(base string, e entry) { c.entries[base] = append(c.entries[base], e) }

func (c *catalog) addArchiveFile(p string, size int64) {
	file, err := os.Open(p)
	if err != nil {
		c.warn(p, withoutPath(err))
		return
	}
	defer file.Close()
	disk := &diskFile{path: p, open: file}
	if err := c.addArchive(p, disk, size, 1); err != nil {
		c.warn(p, err)
	}
	disk.open = nil
}

// errTooMuch ends the reading of a whole file, so that it gets one warning.
var errTooMuch = fmt.Errorf("not read to its end: the symbols hold more than %d archives, %d files or %d GiB of packed archives",
	maxArchives, maxEntries, maxUnpacked>>30)

func (c *catalog) addArchive(source string, data io.ReaderAt, size int64, depth int) error {
	c.archives++
	if c.archives > maxArchives || c.members > maxEntries {
		return errTooMuch
	}
	reader, err := zip.NewReader(data, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("not used: %w", err)
	}
	c.members += len(reader.File)
	multiRelease := sync.OnceValue(func() bool { return isMultiRelease(reader) })
	for _, member := range reader.File {
		if release, versioned := releaseOf(member.Name); versioned && (release == 0 || !multiRelease()) {
			continue
		}
		if strings.HasSuffix(member.Name, ".class") {
			c.addClass(path.Base(member.Name), entry{path: source, member: member})
		} else if isArchiveName(member.Name) {
			inner := source + "!" + member.Name
			if err := c.addNested(inner, member, data, depth+1); errors.Is(err, errTooMuch) {
				return err
			} else if err != nil {
				c.warn(inner, err)
			}
		}
	}
	return nil
}

func (c *catalog) addNested(source string, member *zip.File, outer io.ReaderAt, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("not used: archives nest more than %d deep", maxNesting)
	}
	if member.Method == zip.Store {
		start, err := member.DataOffset()
		if err != nil {
			return fmt.Errorf("not used: %w", err)
		}
		size := int64(min(member.CompressedSize64, 1<<62))
		return c.addArchive(source, io.NewSectionReader(outer, start, size), size, depth)
	}
	if member.UncompressedSize64 > maxNestedSize {
		return fmt.Errorf("not used: it unpacks to more than %d MiB; unpack the outer archive first", maxNestedSize>>20)
	}
	c.unpackedBytes += member.UncompressedSize64
	if c.unpackedBytes > maxUnpacked {
		return errTooMuch
	}
	packed := &packedArchive{member: member, cache: &c.unpacked}
	defer packed.drop()
	return c.addArchive(source, packed, int64(member.UncompressedSize64), depth)
}

// load parses the files of a class, whose name has slashes. listed says whether any file has its base name.
func (c *catalog) load(name string) (builds []*class, listed bool) {
	fileName := name + ".class"
	entries := c.entries[path.Base(fileName)]
	tried := 0
	for _, e := range entries {
		if !e.mayBe(fileName, len(entries) == 1) {
			continue
		}
		o := e.origin()
		file, err := e.parse()
		c.unpacked.trim()
		if err != nil {
			c.warn(o.source, fmt.Errorf("not used: %w", withoutPath(err)))
		} else if file.Name == name {
			builds = append(builds, newClass(o, file))
		}
		tried++
		if tried == maxBuilds {
			c.warn(o.source, fmt.Errorf("no more than %d files of one class are tried, and this was the last", maxBuilds))
			break
		}
	}
	return builds, len(entries) > 0
}

// mayBe goes by the package's folders, unless a lone file on disk may have been copied out of them.
func (e entry) mayBe(fileName string, alone bool) bool {
	if e.member != nil {
		return strings.HasSuffix("/"+e.member.Name, "/"+fileName)
	}
	full, _ := filepath.Abs(e.path)
	return alone || strings.HasSuffix(filepath.ToSlash(full), "/"+fileName)
}

func (e entry) origin() origin {
	if e.member == nil {
		return origin{source: e.path}
	}
	release, _ := releaseOf(e.member.Name)
	return origin{source: e.path + "!" + e.member.Name, archive: e.path, release: release}
}

func (e entry) open() (io.ReadCloser, error) {
	if e.member != nil {
		return e.member.Open()
	}
	return os.Open(e.path)
}

func (e entry) parse() (*classfile.Class, error) {
	file, err := e.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxClassSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxClassSize {
		return nil, fmt.Errorf("it is larger than %d MiB", maxClassSize>>20)
	}
	return classfile.Parse(data)
}
