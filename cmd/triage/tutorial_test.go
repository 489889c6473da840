package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A step is one of the tutorial's commands, and the output that it shows.
type step struct {
	command string
	shown   []string
}

// tutorialSteps turns console blocks into steps, and a block that starts with "# path" into one that writes it.
func tutorialSteps(markdown string) []step {
	var steps []step
	for i, block := range strings.Split(markdown, "```") {
		language, text, _ := strings.Cut(block, "\n")
		if i%2 == 0 {
			continue
		}
		if language != "console" {
			path, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
			steps = append(steps, step{command: "cat > " + path + " <<'END'\n" + text + "END"})
			continue
		}
		for line := range strings.Lines(text) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, step{command: strings.TrimSpace(command)})
			} else {
				steps[len(steps)-1].shown = append(steps[len(steps)-1].shown, line)
			}
		}
	}
	return steps
}

func (s step) fits(output string) bool {
	var pattern string
	for _, line := range s.shown {
		if line == "...\n" {
			pattern += `(.*\n)*`
		} else {
			pattern += strings.Replace(regexp.QuoteMeta(line), `\.\.\.`+"\n", ".*\n", 1)
		}
	}
	return regexp.MustCompile("^" + pattern + "$").MatchString(output)
}

func TestTutorial(t *testing.T) { runAsPrinted(t, "tutorial.md") }

func TestRecipes(t *testing.T) { runAsPrinted(t, "recipes.md") }

func runAsPrinted(t *testing.T, page string) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	markdown, err := os.ReadFile("../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	checkout := t.TempDir()
	if err := os.CopyFS(filepath.Join(checkout, "testdata", "demo"), os.DirFS("../../testdata/demo")); err != nil {
		t.Fatal(err)
	}
	steps := tutorialSteps(string(markdown))
	script := "mark() { echo \"@@$1\"; return $1; }\n"
	for _, s := range steps {
		// A file that a page shows with cat, and that nothing has made, is a sample input.
		if path, ok := strings.CutPrefix(s.command, "cat "); ok && s.shown != nil {
			script += "[ -e " + path + " ] || cat > " + path + " <<'END'\n" + strings.Join(s.shown, "") + "END\n"
		}
		script += s.command + "\nmark $?\n"
	}
	shell := exec.Command("sh", "-c", script)
	shell.Dir = checkout
	all, _ := shell.CombinedOutput()
	rest := string(all)
	for i, s := range steps {
		output, after, _ := strings.Cut(rest, "@@")
		status, after, _ := strings.Cut(after, "\n")
		rest = after
		// A command may fail only where the tutorial goes on to show its status, or shows its error.
		mayFail := i+1 < len(steps) && steps[i+1].command == "echo $?" || len(s.shown) > 0 && strings.HasPrefix(s.shown[0], "-e:")
		if !s.fits(output) || status != "0" && !mayFail {
			t.Fatalf("$ %s\n%sexit status %s; the tutorial shows\n%s", s.command, output, status, strings.Join(s.shown, ""))
		}
	}
	if len(steps) < 10 {
		t.Errorf("found only %d steps", len(steps))
	}
}
