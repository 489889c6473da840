package engine

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/rules"
	"github.com/triage/triage/rules/packs"
)

// maxRuleFileSize is the limit of both loaders. Applying it while reading keeps a
// dump that was given as a rule file out of memory.
const maxRuleFileSize = 8 << 20

func isRuleFileName(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return ext == ".yaml" || ext == ".yml" || ext == ".star"
}

// findRuleFiles reads the files at or below paths, in order and each once.
func findRuleFiles(paths []string) ([]judge.File, []error) {
	var files []judge.File
	var errs []error
	seen := map[string]bool{}
	for _, p := range paths {
		found, err := listRuleFiles(p)
		if err != nil {
			errs = append(errs, pathProblem(p, err))
		}
		for _, file := range found {
			absolute := absolutePath(file)
			if seen[absolute] {
				continue
			}
			seen[absolute] = true
			if err := readRuleFile(&file); err != nil {
				errs = append(errs, pathProblem(file.Display, err))
				continue
			}
			files = append(files, file)
		}
	}
	return files, errs
}

// findInputHooks returns the scripts at paths that may change what is read, but for those in loaded.
func findInputHooks(paths []string, loaded []judge.File) []judge.File {
	files, _ := findRuleFiles(paths) // the commands that apply rules report these errors
	files = slices.DeleteFunc(files, func(f judge.File) bool {
		isLoaded := slices.ContainsFunc(loaded, func(other judge.File) bool { return absolutePath(other) == absolutePath(f) })
		return isLoaded || !script.IsScript(f.Name) || !script.MayChangeInput(f.Text)
	})
	for i := range files {
		files[i].Named = false
	}
	return files
}

func absolutePath(f judge.File) string {
	absolute, _ := filepath.Abs(f.Display)
	return absolute
}

func listRuleFiles(p string) ([]judge.File, error) {
	info, err := os.Stat(p)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		files, err := walkRuleFiles(os.DirFS(p), p, p)
		if err == nil && len(files) == 0 {
			err = errors.New("the folder holds no .yaml, .yml or .star file")
		}
		return files, err
	case !isRuleFileName(p):
		return nil, errors.New("not a rule file or script: the name must end in .yaml, .yml or .star")
	}
	root := filepath.Dir(p)
	return []judge.File{{Tree: os.DirFS(root), Name: filepath.Base(p), Root: root, Display: p, Named: true}}, nil
}

// walkRuleFiles passes over names that start with a dot, such as the project file and .github.
func walkRuleFiles(tree fs.FS, root, display string) ([]judge.File, error) {
	var files []judge.File
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(path.Base(name), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && isRuleFileName(name):
			files = append(files, judge.File{Tree: tree, Name: name, Root: root, Display: filepath.Join(display, filepath.FromSlash(name))})
		}
		return nil
	})
	return files, err
}

func readRuleFile(f *judge.File) error {
	file, err := f.Tree.Open(f.Name)
	if err != nil {
		return err
	}
	defer file.Close()
	f.Text, err = readAtMost(file, maxRuleFileSize)
	return err
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// bundledRuleFiles cannot fail: the files are in the binary, and a test loads them.
func bundledRuleFiles() []judge.File {
	files, _ := walkRuleFiles(packs.FS, "", "bundled")
	for i := range files {
		files[i].Display = filepath.ToSlash(files[i].Display)
		files[i].Text, _ = fs.ReadFile(packs.FS, files[i].Name)
	}
	return files
}

// inlineRules names the conditions expr, expr-2 and so on.
func inlineRules(conditions []string) []rules.Source {
	var sources []rules.Source
	for i, condition := range conditions {
		id := "expr"
		if i > 0 {
			id += "-" + strconv.Itoa(i+1)
		}
		sources = append(sources, rules.Inline(id, condition))
	}
	return sources
}
