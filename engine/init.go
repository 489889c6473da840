package engine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/triage/triage/engine/internal/draft"
)

// starterFolder is where a new project keeps its rules.
const starterFolder = "rules"

// A newFile is one that must not exist yet.
type newFile struct {
	path string
	text []byte
}

// Init writes a starter rule file, script and test below dir, and a project file
// unless dir has one. It returns their paths. If any of the others exists, it
// writes nothing.
func Init(dir string) ([]string, error) {
	const embedded = "starter/" + starterFolder
	entries, err := fs.ReadDir(draft.Starter, embedded)
	files := newProject(dir)
	for _, entry := range entries {
		text, readErr := fs.ReadFile(draft.Starter, embedded+"/"+entry.Name())
		files, err = append(files, newFile{filepath.Join(dir, starterFolder, entry.Name()), text}), errors.Join(err, readErr)
	}
	if err != nil {
		return nil, err
	}
	return createAll(files, "to start afresh, name another folder")
}

func newProject(dir string) []newFile {
	path := filepath.Join(dir, projectFileName)
	if text, err := fs.ReadFile(draft.Starter, "starter/project.yaml"); err == nil && !exists(path) {
		return []newFile{{path, text}}
	}
	return nil
}

// createAll writes all of the files or none.
func createAll(files []newFile, advice string) (written []string, err error) {
	for _, f := range files {
		if exists(f.path) {
			return nil, Problem{Source: f.path, Message: "the file exists already, so nothing was written; " + advice}
		}
	}
	for _, f := range files {
		if err := f.create(); err != nil {
			for _, path := range written {
				_ = os.Remove(path)
			}
			return nil, pathProblem(f.path, err)
		}
		written = append(written, f.path)
	}
	return written, nil
}

func (f newFile) create() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(f.text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(f.path)
	}
	return err
}
