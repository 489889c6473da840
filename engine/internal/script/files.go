package script

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A source is a file that a script may load or read.
type source struct {
	// tree is the folder that the file's own paths must stay inside, and name its path there.
	tree fs.FS
	name string
	// library is the name of the tree, or "" for the script's own.
	library string
	display string
}

// key is the same for every way to write the file's path.
func (s source) key() string {
	if s.library == "" {
		return s.name
	}
	return "@" + s.library + "//" + s.name
}

var errOutside = errors.New("it is outside the script's folder tree; keep it in that folder or below it, " +
	"or name its folder under libraries in the project file")

// locate returns the file for a path that is written in from: relative to it, or "@NAME//path" in a library.
func (h Host) locate(from source, written string) (source, error) {
	if library, rest, found := strings.Cut(written, "//"); found && strings.HasPrefix(library, "@") {
		folder, known := h.Libraries[library[1:]]
		if !known {
			return source{}, fmt.Errorf("the project file names no library %s under libraries%s", library[1:], didYouMean(library[1:], slices.Sorted(maps.Keys(h.Libraries))))
		}
		// Bazel's labels have a colon before the file's name.
		written = strings.TrimPrefix(strings.Replace(rest, ":", "/", 1), "/")
		from = source{tree: os.DirFS(folder), library: library[1:], display: filepath.ToSlash(folder) + "/"}
	}
	name := path.Join(path.Dir(from.name), written)
	if path.IsAbs(written) || filepath.IsAbs(written) || !fs.ValidPath(name) {
		return source{}, errOutside
	}
	if strings.Contains(written, `\`) {
		return source{}, errors.New("write the path with /")
	}
	return source{from.tree, name, from.library, path.Join(path.Dir(filepath.ToSlash(from.display)), written)}, nil
}

// read returns the file's text, if it lies inside its tree. For one that is
// missing, the error is [fs.ErrNotExist] and suggests a file beside it.
func (s source) read(from source, limit int64) ([]byte, error) {
	target, err := followLinks(s.tree, s.name)
	if err == nil {
		return readFile(s.tree, target, limit)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries, _ := fs.ReadDir(s.tree, path.Dir(s.name)) // only for the hint
	var siblings []string
	for _, entry := range entries {
		if path.Ext(entry.Name()) == path.Ext(s.name) && entry.Name() != path.Base(from.name) {
			siblings = append(siblings, entry.Name())
		}
	}
	return nil, missingFile("there is no file " + s.display + didYouMean(path.Base(s.name), siblings))
}

type missingFile string

func (m missingFile) Error() string { return string(m) }
func (m missingFile) Unwrap() error { return fs.ErrNotExist }

const maxLinks = 40

// followLinks resolves the symbolic links in a path, and fails if one leaves the tree.
func followLinks(fsys fs.FS, name string) (string, error) {
	resolved, rest := ".", strings.Split(name, "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		if !fs.ValidPath(next) {
			return "", errOutside
		}
		info, err := fs.Lstat(fsys, next)
		if err != nil {
			return "", withoutPath(err)
		}
		if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", errors.New("its symbolic links form a loop")
		}
		target, err := fs.ReadLink(fsys, next)
		if err != nil {
			return "", withoutPath(err)
		}
		if filepath.IsAbs(target) || path.IsAbs(filepath.ToSlash(target)) {
			return "", fmt.Errorf("%s is a link to an absolute path, which counts as outside the script's folder tree", next)
		}
		rest = append(strings.Split(filepath.ToSlash(target), "/"), rest...)
	}
	return resolved, nil
}

func readFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	// Opening a pipe would block.
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, withoutPath(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, withoutPath(err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", limit>>20)
	}
	return text, withoutPath(err)
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
