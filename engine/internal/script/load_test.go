package script

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestMistakesFoundAtLoad(t *testing.T) {
	for body, want := range map[string]string{
		`return walk.reslt`:                                            "r/a.star:2:17: a walk has no field reslt; did you mean result?",
		`return dump.event`:                                            "a walk's dump is walk.dump",
		`return frame(functon = "a")`:                                  "no field functon to set; did you mean function?",
		`return frame("a", line = "1")`:                                "line: got string, want int",
		`return dump(event = "crsh")`:                                  `did you mean "crash"?`,
		`return dump([])`:                                              "name each argument",
		`return replace(walk, top = None)`:                             "no field top to set",
		`return replace(walk.top, line = 1).lin`:                       "did you mean line?",
		`return replace(walk.thread, "a", "b")`:                        "write text.replace(old, new)",
		`return reader(start = "(", read = triage)`:                    "reader: start: error parsing regexp",
		`return reader(begin = "a", read = triage)`:                    "reader has no parameter begin",
		`return reader(start = "a")`:                                   "reader needs start and read",
		`return read_file("a.json")`:                                   "only while a file loads",
		`return params.stage`:                                          `write .get("stage", "")`,
		`return json.loads("1")`:                                       "did you mean decode?",
		`return json("1")`:                                             "json is no function",
		`return time.now()`:                                            "a run has no clock",
		`return time.parse_duration("5x")`:                             "unknown unit",
		`return math.sqr(2)`:                                           "did you mean sqrt?",
		`return regexp_groups("a", "(")`:                               "bad regular expression",
		`return walk.event`:                                            "did you mean .dump.event?",
		`return [f.functon for f in walk.frames]`:                      "a frame has no field functon; did you mean function?",
		`return walk.frames.function`:                                  "loop over it",
		`f = find_frame(walk.frames, "x"); f.lin`:                      "did you mean line?",
		`return lambda: walk.dump.walks[1:][0].thred`:                  "did you mean thread?",
		`return STACK_CORUPT`:                                          "undefined: STACK_CORUPT; did you mean STACK_CORRUPT?",
		`return wlak`:                                                  "did you mean walk?",
		`return finding("a", "b", error)`:                              `so write "error"`,
		`return true`:                                                  "did you mean True?",
		`return batch()`:                                               "outside *_test.star files",
		`return StackWalkResult.CORRUPT`:                               "did you mean STACK_CORRUPT?",
		`return StackWalkResult.value_of("NONE ")`:                     `"NONE " is no StackWalkResult`,
		`return walk.result == "STACK_CORRUPT"`:                        "write STACK_CORRUPT without quotes",
		`return 5 != walk.result`:                                      "compare its .code or .ordinal",
		`return walk.result == FINALLY`:                                "FINALLY, which is a CLRDataDetailedFrameType",
		`return walk.result == walk.top.type`:                          "cannot compare a StackWalkResult with a CLRDataDetailedFrameType",
		`return walk.result in (NONE, "NO_MEMORY")`:                    "write NO_MEMORY without quotes",
		`return walk.result == None`:                                   "never None",
		`return walk.reason == None`:                                   "never None",
		`return 1 if walk.failing and walk.result else 2`:              "always true",
		`return walk.dump.event == "crsh"`:                             `event is never "crsh"; did you mean "crash"?`,
		`return walk.top.kind not in ["native", "jit"]`:                `write one of "managed", "native", "runtime"`,
		`return lambda x: x.dump.event == "crsh"`:                      `event is never "crsh"`,
		`return lambda x: [f for f in x.frames if f.kind != "Native"]`: `did you mean "native"?`,
		`kinds = ("native", "jit"); return walk.top.kind in kinds`:     `kind is never "jit"`,
		`return walk.result.name == "FINALLY"`:                         `name is never "FINALLY"`,
		`return walk.result.name()`:                                    "write .name with no brackets",
		`return int(walk.result)`:                                      "write its .ordinal or .code",
		`return [r for r in StackWalkResult]`:                          "write StackWalkResult.values()",
		`return len(StackWalkResult)`:                                  "write StackWalkResult.values()",
		`return StackWalkResult("NONE")`:                               "write StackWalkResult.value_of(name)",
		`return StackWalkResult["NONE"]`:                               "write StackWalkResult.value_of(name)",
		`return walk["thread"]`:                                        "as in .thread",
		`return walk.dump.attrs.hresult`:                               `write .get("hresult", "")`,
		`return walk.dump.version >= "0.9"`:                            `write version_at_least(x.version, "0.9")`,
		`return walk.top.address < "0x1000"`:                           "write address_below(",
		`return walk.dump.vm_state == "0x40000"`:                       `write "0x00040000"`,
		`return FINALLY in walk.frames`:                                "compare its .type",
		`return walk.state == BLOCKED`:                                 `so write "BLOCKED"`,
		`return finding("a", "b", ERROR)`:                              `so write "error"`,
		`return [f for f in walk]`:                                     "write one of its lists: .causes, .suppressed, .frames",
		`return len(walk.top.line)`:                                    "line is a number, not a list",
		`return sum([1])`:                                              "add up in a for loop",
		`return walk.top.line == "7"`:                                  "cannot compare a number with text",
		`return "A.run" in walk.frames`:                                "such as .function",
		`return walk.exception == "Oops"`:                              "such as .type",
		`return has_frame(walk, "x")`:                                  "for frames, got walk, want list of frame",
		`return has_frame("x")`:                                        "write has_frame(frames: list of frame, pattern)",
		`return has_frame(walk.frames, "^java")`:                       "reads like a regular expression",
		`return version_before("1", "new")`:                            "is no version",
		`finding("a", "b")`:                                            "this finding is dropped",
		`return finding("a")`:                                          "needs an id and a message",
		`return finding("a b", "c")`:                                   "is no id",
		`return finding("a", "b", sevrity = "info")`:                   "did you mean severity?",
		`return finding("a", "b", severity = "fatal")`:                 "write info, warning or error",
		`return finding("a", "b", fixed_in_release = "next")`:          `"next" is no version`,
		`return lambda x: x.format == "javacor"`:                       `did you mean "javacore"?`,
		`return walk.dump.log.level == "error"`:                        `did you mean "ERROR"?`,
		`return walk.top.class`:                                        "write class_name",
		`return walk.top is None`:                                      "write == or !=",
		`return walk.failing && walk.virtual`:                          "write and, or and not",
		`return f"{walk}"`:                                             "no f-strings",
		`return any(f.hidden for f in walk.frames)`:                    "no generators",
	} {
		t.Run(body, func(t *testing.T) {
			_, errs := loadText("def triage(walk):\n    " + body)
			wantErrors(t, errs, want)
		})
	}
}

func TestWarningsLetAScriptLoad(t *testing.T) {
	for test, want := range map[string]string{
		`walk.dump.signal == "SEGV"`:                   `a.star:2:32: warning: signal goes by its POSIX name; did you mean "SIGSEGV"?`,
		`walk.dump.arch in ("amd64", "x86_64")`:        `did you mean "amd64"?`,
		`lambda w: w.state != "RUNNING"`:               "Thread.State name",
		`walk.top.class_name == "com/acme/Cart"`:       `did you mean "com.acme.Cart"?`,
		`walk.exception.type.startswith("com.acme.*")`: "write glob(",
		`"crsh" in walk.dump.event`:                    "its values are crash",
		`has_frame(walk.frames, ".*Cart")`:             `did you mean "*Cart"?`,
		`walk.result.code == 1`:                        "code is never 1",
	} {
		text := "def triage(walk):\n    return " + test
		mustLoad(t, text)
		wantErrors(t, Warnings(standard(), "a.star", "a.star", []byte(text)), want)
	}
	wantErrors(t, Warnings(standard(), "a.star", "a.star", []byte(corruptScript)))
}

func TestChangingAGlobalSaysWhatToDo(t *testing.T) {
	s := mustLoad(t, "seen = []\ndef triage_dump(dump):\n    seen.append(1)")
	_, errs := s.Run(t.Context(), sampleDump(), nil)
	wantErrors(t, errs, "count across walks in summarize")
}

func TestNoFalseAlarms(t *testing.T) {
	mustLoad(t, `
def summarize_frames(walk):
    return walk.anything
def describe(x, text):
    return text.format(x.type == "Oops", text.count("a"), x.dump.attrs.get("k"), x.name == "FINALLY", x.walks == 2)
def is_monthly(t):
    return t.day == 1
def triage(walk, unused = 1):
    x = walk.top
    x = walk.exception
    best = None
    for i, f in enumerate(walk.frames):
        if best == None or f.type > best:
            best = f.type
    wanted = ["x"]
    wanted[0] = NONE
    other = [walk.count for walk in []]
    return x.message or walk.result in wanted or walk.dump.event == "" or walk.cpu_ms > 1 or walk.exception != None
`)
}

func TestAllMistakesComeAtOnce(t *testing.T) {
	_, errs := Load(standard(), tree(
		"a.star", "load('lib.star', 'helpr')\nload('bad.star', 'x')\nload('lbi.star', 'y')\ndef triage_dumps(d):\n    return nope\ndef triage():\n    pass",
		"lib.star", "helper = 1",
		"bad.star", "x = 1 // 0",
	), "a.star", "r/a.star")
	wantErrors(t, errs,
		"r/a.star:4:5: triage_dumps is no hook and is never called; did you mean triage_dump?",
		"r/a.star:5:12: undefined: nope",
		"r/a.star:6:5: triage is called with one argument; write def triage(walk)",
		"lib.star does not define helpr; did you mean helper?",
		"r/bad.star:1:7: floored division by zero",
		`r/a.star:3:6: cannot load "lbi.star": there is no file r/lbi.star; did you mean lib.star?`)
}

func TestOnlyALibraryHasNoHook(t *testing.T) {
	for text, library := range map[string]bool{"def helper(): pass": true, "def summarise(b): pass": false, "def Triage(w): pass": false, "triage = 1": false} {
		if _, errs := loadText(text); len(errs) != 1 || errors.Is(errs[0], ErrNoHook) != library {
			t.Errorf("%s: got %v", text, errs)
		}
	}
}

func TestLoadStaysInTheTree(t *testing.T) {
	top := t.TempDir()
	root := filepath.Join(top, "rules")
	err := os.CopyFS(top, tree(
		"outside.star", "x = 1",
		"rules/lib/x.star", "load('../base.star', 'y')\nx = y",
		"rules/base.star", "y = 1",
		"rules/ping.star", "load('pong.star', 'y')\nx = 1",
		"rules/pong.star", "load('ping.star', 'x')\ny = 1",
	))
	if err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{
		"inside.star": "base.star", "up.star": "../outside.star", "updir": "..", "loop.star": "loop.star",
		"absolute.star": filepath.Join(top, "outside.star"), "libdir": "lib",
	} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	for statement, want := range map[string]string{
		"'lib/x.star', 'x'":             "",
		"'libdir/x.star', 'x'":          "",
		"'inside.star', 'y'":            "",
		"'../outside.star', 'x'":        "outside the script's folder tree",
		"'lib/../../outside.star', 'x'": "outside the script's folder tree",
		"'/outside.star', 'x'":          "outside the script's folder tree",
		"'up.star', 'x'":                "outside the script's folder tree",
		"'updir/outside.star', 'x'":     "outside the script's folder tree",
		"'absolute.star', 'x'":          "outside the script's folder tree",
		"'loop.star', 'x'":              "form a loop",
		"'lib', 'x'":                    "not a regular file",
		"'ping.star', 'x'":              "pong.star:1:6: cannot load \"ping.star\": the loads form a cycle: ping.star -> pong.star -> ping.star",
	} {
		t.Run(statement, func(t *testing.T) {
			if err := os.WriteFile(filepath.Join(root, "a.star"), []byte("load("+statement+")\ndef triage(walk): pass"), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, errs := Load(standard(), os.DirFS(root), "a.star", "a.star"); want == "" {
				wantErrors(t, errs)
			} else {
				wantErrors(t, errs, want)
			}
		})
	}
}

func TestClosuresInGlobals(t *testing.T) {
	const maker = "def triage(walk): pass\ndef make(keep):\n    def inner():\n        return keep, %s\n    return inner\nx = {'k': [(make(triage), make([]))]}"
	mustLoad(t, fmt.Sprintf(maker, "make"))
	_, errs := loadText(fmt.Sprintf(maker, "inner"))
	wantErrors(t, errs, "r/a.star:3:5: inner refers to itself")
}

func TestUnreadableScripts(t *testing.T) {
	_, errs := Load(standard(), fstest.MapFS{}, "a.star", "r/a.star")
	if len(errs) != 1 || !errors.Is(errs[0], fs.ErrNotExist) {
		t.Errorf("got %v", errs)
	}
	_, errs = loadText(strings.Repeat("#", maxFileBytes+1))
	wantErrors(t, errs, "over the limit of 8 MiB")
	mustLoad(t, "\ufeffdef triage(walk):\r\n    pass\r\n")
}

// FuzzCheck holds that checking and rewriting cope with any file, and that
// rewriting spoils none that the checks pass.
func FuzzCheck(f *testing.F) {
	f.Add(corruptScript)
	f.Add("def triage(w, *a, b = 1 == 2, **k):\n  x = {1: [f for f, (g, h) in w.frames[::2] if f.type in (NONE,)]}\n  x[1] *= 2\n  while x.get(*a): x += lambda y = w: -y")
	f.Add("load('a', b = 'c')\nx = finding(id = 'a', message = StackWalkResult.from_code(3))")
	f.Add("triage_readers = [reader('a', read = f)]\ndef triage_prepare(d):\n  return replace(d, walks = [walk(frames = [frame('a', pc = math.pow(2, 3))])], attrs = {k: json.decode('1') for k in params})")
	e := newEnv(standard())
	f.Fuzz(func(t *testing.T, text string) {
		file, err := dialect().Parse("a.star", text, 0)
		if err != nil {
			_ = explainSyntax(err, []byte(text), 1).Error()
			return
		}
		if errs, _ := check(e, file, e.names, asScript, map[string]bool{}); len(errs) > 0 {
			return
		}
		if _, err := compile("a.star", []byte(text), e.names); err != nil {
			t.Error(err)
		}
	})
}
