package read

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// stdinPath names standard input.
const stdinPath = "-"

// Expand turns paths into files, in the order given, with the contents of a
// folder and the matches of a glob sorted by name. A file that is reached twice,
// by whatever name or link, is listed once. "-" stays as it is.
//
// Within folders and globs it follows links, and leaves out .git, pipes, sockets
// and devices. It goes on past errors.
func Expand(paths []string) (files []string, errs []*Error) {
	x := expansion{seen: map[string]bool{}}
	for _, path := range paths {
		if path == stdinPath {
			x.addFile(path, path)
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err == nil && info.IsDir():
			x.addFolder(path, realPath(path))
		case err == nil:
			x.addFile(path, realPath(path))
		case strings.ContainsAny(path, "*?[{"):
			x.addGlob(path)
		default:
			x.fail(path, err)
		}
	}
	return x.files, x.errs
}

type expansion struct {
	files []string
	errs  []*Error
	// seen holds the real paths of files and folders. It also ends loops of links.
	seen map[string]bool
}

func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func (x *expansion) isNew(real string) bool {
	seen := x.seen[real]
	x.seen[real] = true
	return !seen
}

func (x *expansion) fail(path string, err error) {
	x.errs = append(x.errs, &Error{Source: path, Err: withoutPath(err)})
}

// withoutPath drops the operation and the path from an error of the file system.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && error(pathErr) == err { //nolint:errorlint // A wrapped one is about another file.
		return pathErr.Err
	}
	return err
}

func (x *expansion) addFile(path, real string) {
	if x.isNew(real) {
		x.files = append(x.files, path)
	}
}

func (x *expansion) addFolder(path, real string) {
	if !x.isNew(real) {
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		x.fail(path, err)
	}
	for _, entry := range entries {
		name := entry.Name()
		switch kind := entry.Type(); {
		case name == ".git":
		case kind.IsRegular():
			x.addFile(filepath.Join(path, name), filepath.Join(real, name))
		case kind.IsDir():
			x.addFolder(filepath.Join(path, name), filepath.Join(real, name))
		default:
			x.addFound(filepath.Join(path, name))
		}
	}
}

// addFound adds a path that the user did not name, if it leads to a file or a folder.
func (x *expansion) addFound(path string) {
	switch info, err := os.Stat(path); {
	case err != nil:
		if x.isNew(realPath(path)) {
			x.fail(path, err)
		}
	case info.IsDir():
		x.addFolder(path, realPath(path))
	case info.Mode().IsRegular():
		x.addFile(path, realPath(path))
	}
}

func (x *expansion) addGlob(pattern string) {
	// Without following links "**" cannot loop.
	matches, err := doublestar.FilepathGlob(pattern, doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	if err != nil && !errors.Is(err, doublestar.ErrBadPattern) {
		x.errs = append(x.errs, &Error{Source: pattern, Err: err})
		matches, err = doublestar.FilepathGlob(pattern, doublestar.WithNoFollow())
	}
	if !strings.Contains(pattern, ".git") {
		matches = slices.DeleteFunc(matches, func(path string) bool {
			return inGitFolder(filepath.ToSlash(path))
		})
	}
	switch {
	case err != nil:
		x.fail(pattern, err)
	case len(matches) == 0:
		x.fail(pattern, errors.New("no file matches this pattern"))
	}
	slices.Sort(matches)
	for _, match := range matches {
		x.addFound(match)
	}
}
