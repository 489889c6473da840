package judge

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"github.com/triage/triage/builtins"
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
}

// A Script is a loaded script with its file.
type Script struct {
	*script.Script
	File File
}

// Mentions reports whether the script's own file has the text.
func (s Script) Mentions(text string) bool { return bytes.Contains(s.File.Text, []byte(text)) }

// LoadPack loads the rule files and the scripts among files, but not the scripts' tests.
func LoadPack(lib *builtins.Library, files []File, inline []rules.Source) (*Pack, []error) {
	p := &Pack{Files: files}
	var errs, scriptErrs []error
	var scripts sync.WaitGroup
	scripts.Go(func() { p.Scripts, scriptErrs = loadScripts(lib, files) })
	var sources []rules.Source
	for _, file := range files {
		if !script.IsScript(file.Name) {
			sources = append(sources, rules.Source{Name: file.Display, Text: file.Text})
		}
	}
	set, problems := rules.Load(lib, slices.Concat(sources, inline)...)
	p.Rules = set
	for _, problem := range problems {
		if !problem.Warning {
			errs = append(errs, problem)
		}
	}
	scripts.Wait()
	return p, append(errs, scriptErrs...)
}

func loadScripts(lib *builtins.Library, files []File) (scripts []Script, errs []error) {
	for _, file := range files {
		if !script.IsScript(file.Name) || script.IsTest(file.Name) {
			continue
		}
		s, loadErrs := script.Load(lib, file.Tree, file.Name, file.Display)
		if len(loadErrs) == 0 {
			scripts = append(scripts, Script{s, file})
		} else if file.Named || !errors.Is(loadErrs[0], script.ErrNoHook) {
			errs = append(errs, loadErrs...)
		}
	}
	return scripts, errs
}
