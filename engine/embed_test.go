package engine_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// TestExampleBuildsInAnotherModule turns Example_builtin into a program of its
// own, which can reach only what this module exports.
func TestExampleBuildsInAnotherModule(t *testing.T) {
	goTool, err := exec.LookPath("go")
	if err != nil || testing.Short() {
		t.Skip("needs the go command, and time to link")
	}
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	read := func(path string) string {
		text, err := os.ReadFile(filepath.Join(root, path))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	const module = "github.com/triage/triage"
	example, dir := read("engine/example_builtin_test.go"), t.TempDir()
	for name, text := range map[string]string{
		"main.go": strings.NewReplacer("package engine_test", "package main", "func Example_builtin", "func main").Replace(example),
		// With this module's own requirements, the build needs no network.
		"go.mod": strings.Replace(read("go.mod"), module, "example.com/embedder", 1) +
			"\nrequire " + module + " v0.0.0\nreplace " + module + " => " + strconv.Quote(root) + "\n",
		"go.sum": read("go.sum"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	program := filepath.Join(dir, "embedder.exe")
	build := exec.CommandContext(t.Context(), goTool, "build", "-buildvcs=false", "-o", program)
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	got, err := exec.CommandContext(t.Context(), program).CombinedOutput()
	_, want, _ := strings.Cut(example, "// Output:\n")
	if want = strings.TrimSuffix(strings.ReplaceAll(want, "\t// ", ""), "}\n"); err != nil || string(got) != want {
		t.Errorf("got %v\n%s\nwant\n%s", err, got, want)
	}
}
