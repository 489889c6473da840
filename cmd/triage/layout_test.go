package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const modulePath = "github.com/triage/triage/"

func TestImportsRunOneWay(t *testing.T) {
	layers := []string{"cmd", "engine", "rules", "builtins", "native"}
	layerOf := func(name string) int {
		top, _, _ := strings.Cut(name, "/")
		return slices.Index(layers, top)
	}
	module, checked := os.DirFS("../.."), 0
	err := fs.WalkDir(module, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/") {
			return err
		}
		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		checked++
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			inside, isOurs := strings.CutPrefix(imported, modulePath)
			switch {
			case imported == "C":
				t.Errorf("%s uses cgo", name)
			case layerOf(name) < 0:
				t.Errorf("%s is outside the five top-level folders", name)
			case isOurs && layerOf(inside) < layerOf(name):
				t.Errorf("%s imports %s, a layer above it", name, inside)
			case path.Dir(name) == "native" && strings.Contains(imported, "."):
				t.Errorf("%s imports %s, but package native has the standard library only", name, imported)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d files: %v", checked, err)
	}
}
