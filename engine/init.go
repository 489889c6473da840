package engine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/draft"
	"github.com/triage/triage/engine/internal/reference"
)

// A new project keeps its rules in starterFolder, and the schemas of its YAML files in editorFolder.
const (
	starterFolder = "rules"
	editorFolder  = ".triage"
)

// A newFile is one that must not exist yet.
type newFile struct {
	path string
	text []byte
}

// Init writes a starter rule file, script and test below dir, and a project file
// and the files for editors unless dir has them. It returns their paths. If any of
// the others exists, it writes nothing.
func Init(dir string) ([]string, error) {
	entries, err := fs.ReadDir(draft.Starter, "starter/"+starterFolder)
	if err != nil {
		return nil, err
	}
	files := newProject(dir)
	for _, entry := range entries {
		files = append(files, newFile{filepath.Join(dir, starterFolder, entry.Name()), starterFile(starterFolder + "/" + entry.Name())})
	}
	return createAll(files, "to start afresh, name another folder")
}

func newProject(dir string) []newFile {
	files := append([]newFile{{filepath.Join(dir, projectFileName), starterFile("project.yaml")}}, editorFiles(dir)...)
	return slices.DeleteFunc(files, func(f newFile) bool { return exists(f.path) })
}

// starterFile cannot fail: the files are in the binary, and a test writes them all.
func starterFile(name string) []byte {
	text, _ := fs.ReadFile(draft.Starter, "starter/"+name)
	return text
}

func rulesSchemaPath(dir string) string { return filepath.Join(dir, editorFolder, "rules.schema.json") }

func editorFiles(dir string) []newFile {
	return []newFile{
		{filepath.Join(dir, editorFolder, "project.schema.json"), starterFile("editors/project.schema.json")},
		{rulesSchemaPath(dir), starterFile("editors/rules.schema.json")},
		// Python's language servers look for this name beside a file and in the folders above it.
		{filepath.Join(dir, starterFolder, "__builtins__.pyi"), []byte(reference.Stubs(builtins.Standard()))},
	}
}

// InitEditors writes only the files for editors below dir, over any older ones, and returns their paths.
func InitEditors(dir string) ([]string, error) {
	files := editorFiles(dir)
	for _, f := range files {
		if err := os.Remove(f.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, pathProblem(f.path, err)
		}
	}
	return createAll(files, "try again")
}

// schemaLine returns the first line for a rule file in folder, if the project in dir has the schema or is about to.
func schemaLine(dir, folder string, isNew bool) []byte {
	relative, err := filepath.Rel(folder, rulesSchemaPath(dir))
	if err != nil || !isNew && !exists(rulesSchemaPath(dir)) {
		return nil
	}
	return []byte("# yaml-language-server: $schema=" + filepath.ToSlash(relative) + "\n")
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
