package judge

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/rules"
)

// A File is a rule file, a script or a script's tests.
type File struct {
	// Tree is the folder that a script's load statements may reach, and Name the file's path in it.
	Tree fs.FS
	Name string
	// Root is the tree's path on disk; a bundled file has none.
	Root    string
	Display string
	Text    []byte
	// Named says that the user named this very file, and not a folder above it.
	Named bool
}

// Digest returns a short hash, by which a merge sees that something is as the shards had it.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// A Pack is the users' rules and scripts, or the bundled ones.
type Pack struct {
	Bundled bool
	Files   []File
	Rules   *rules.Set
	Scripts []Script
	// Warnings is about what looks like a hook, but is none.
	Warnings []error
}

// A Script is a loaded script with its file.
type Script struct {
	*script.Script
	File File
}

// Mentions reports whether the script's own file has the text.
func (s Script) Mentions(text string) bool { return bytes.Contains(s.File.Text, []byte(text)) }

// LoadPack loads the rule files and the scripts among files, but not the scripts' tests.
func LoadPack(h script.Host, files []File, inline []rules.Source) (*Pack, []error) {
	p := &Pack{Files: files}
	var errs, scriptErrs []error
	var scripts sync.WaitGroup
	scripts.Go(func() { scriptErrs = p.loadScripts(h) })
	var sources []rules.Source
	for _, file := range files {
		if !script.IsScript(file.Name) {
			sources = append(sources, rules.Source{Name: file.Display, Text: file.Text})
		}
	}
	set, problems := rules.Load(h.Lib, slices.Concat(sources, inline)...)
	p.Rules = set
	for _, problem := range problems {
		if !problem.Warning {
			errs = append(errs, problem)
		}
	}
	scripts.Wait()
	return p, append(errs, scriptErrs...)
}

func (p *Pack) loadScripts(h script.Host) (errs []error) {
	files := slices.DeleteFunc(slices.Clone(p.Files), func(f File) bool { return !script.IsScript(f.Name) || script.IsTest(f.Name) })
	// What one script loads from another is a helper there, even under the name of a later hook.
	imported := map[string][]string{}
	for _, file := range files {
		if bytes.Contains(file.Text, []byte("load(")) {
			for _, i := range script.Imports(file.Text) {
				target := file.Sibling(i.Module).Display
				imported[target] = append(imported[target], i.Names...)
			}
		}
	}
	for _, file := range files {
		s, loadErrs := script.Load(h, file.Tree, file.Name, file.Display, imported[filepath.Clean(file.Display)]...)
		if s != nil {
			p.Warnings = append(p.Warnings, s.Warnings...)
		}
		if len(loadErrs) == 0 {
			p.Scripts = append(p.Scripts, Script{s, file})
		} else if file.Named || !errors.Is(loadErrs[0], script.ErrNoHook) {
			errs = append(errs, loadErrs...)
			if s != nil {
				errs = append(errs, s.Warnings...)
			}
		}
	}
	return errs
}

// Sibling returns the file, not yet read, that a load statement in f names by a relative path.
func (f File) Sibling(module string) File {
	return File{Tree: f.Tree, Root: f.Root, Name: path.Join(path.Dir(f.Name), module), Display: filepath.Join(filepath.Dir(f.Display), filepath.FromSlash(module))}
}
