package exception_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
)

type shape struct{ name, input, want string }

// checkShapes reads each input as it is, and under a CI system's stamps.
func checkShapes(t *testing.T, shapes []shape) {
	t.Helper()
	const stamp = "2026-01-02T03:04:05.678Z "
	for _, c := range shapes {
		stamped := stamp + strings.ReplaceAll(strings.TrimSuffix(c.input, "\n"), "\n", "\n"+stamp) + "\n"
		for _, input := range []string{c.input, stamped} {
			if got := outline(read(t, input)); !slices.Equal(strings.Fields(got), strings.Fields(c.want)) {
				t.Errorf("%s:\n%s got %q\nwant %q", c.name, input, got, c.want)
			}
		}
	}
}

func TestWhereTracesEnd(t *testing.T) {
	first := "a.AError: x\n" + at("a")
	checkShapes(t, []shape{
		{"plain class in a record", first + "10:00:00 ERROR [web] no load: a.DoorOpen: shut it\n" + at("b"), "AError(x)[a]; DoorOpen(shut it)[b]"},
		{"after the logger's name", first + "10:00:00 INFO a.Api: gave up: a.DoorOpen: shut it\n" + at("b"), "AError(x)[a]; DoorOpen(shut it)[b]"},
		{"after words", first + "could not load a.DoorOpen: shut it\n" + at("b"), "AError(x)[a]; DoorOpen(shut it)[b]"},
		{"no package", first + "DoorOpen: shut it\n" + at("b"), "AError(x)[a]; DoorOpen(shut it)[b]"},
		{"no packages at all", first + "Boom\n\tat Main.b(Main.java:3)\n", "AError(x)[a]; Boom()[b]"},
		{"obfuscated", first + "o.b.c: shut it\n" + at("b"), "AError(x)[a]; c(shut it)[b]"},
		{"one word", first + "Declined: no funds\n" + at("b", "c", "d"), "AError(x)[a]; ()[b c d]"},
		{"obfuscated, with no package", first + "\tat java.lang.Thread.run(Thread.java:1)\nzq: no\n\tat zp.b(SourceFile:3)\n", "AError(x)[a run]; zq(no)[b]"},
		{"progress between frames", first + "Downloading: b.jar\n" + at("b"), "AError(x)[a b]"},
		{"no class", first + "10:00:00 ERROR no load\n" + at("b", "c"), "AError(x)[a]; ()[b c]"},
		{"a caption", first + "Called from:\n" + at("b", "c"), "AError(x)[a]; ()[b c]"},
		{"after a thread's start", first + "\tat java.lang.Thread.run(Thread.java:1)\n10:00:00 INFO next\n" + at("b", "c", "d"), "AError(x)[a run]; ()[b c d]"},
		{"a routine record between frames", first + "10:00:00 INFO a.Api: no error\n" + at("b"), "AError(x)[a b]"},
		{"other output between frames", first + "Downloading 3 of 7\n" + at("b"), "AError(x)[a b]"},
		{"an old line with no frames", "a.OldError: y\n10:00:00 ERROR no load: a.DoorOpen: shut it\n" + at("b"), "DoorOpen(shut it)[b]"},
	})
}

func TestCaptions(t *testing.T) {
	first := "a.AError\n" + at("a")
	checkShapes(t, []shape{
		{"root first", first + "Caused: a.BError\n" + at("b") + "Caused: a.CError\n" + at("c"), "CError()[c] < BError()[b] < AError()[a]"},
		{"Jenkins' suppressed", first + "Also:   a.Id: 7\nAlso:   a.Site: remote\n" + at("s") + "Caused: a.BError\n" + at("b"), "BError()[b] < AError()[a] + Id(7)[] + Site(remote)[s]"},
		{"Jenkins' suppressed, of the next", first + "Also:   a.Id: 7\na.BError\n" + at("b"), "AError()[a]; BError()[b]"},
		{"WebLogic", first + "\tTruncated. see log file for complete stacktrace\nCaused By: a.BError\n" + at("b"), "AError()[a] < BError()[b]"},
		{"Thrift", "MetaException(message:no db)\n" + at("a"), "MetaException((message:no db))[a]"},
		{"JNDI", "a.NamingException [Root exception is a.BError: x]\n" + at("a"), "NamingException([Root exception is a.BError: x])[a]"},
		{"capitals", first + "Caused By: a.BError\n" + at("b"), "AError()[a] < BError()[b]"},
		{"no colon", first + "Caused by a.BError: x\n" + at("b"), "AError()[a] < BError(x)[b]"},
		{"short", first + "\t...\n  Cause: a.BError\n" + at("b"), "AError()[a] < BError()[b]"},
		{"numbered", first + "Cause 1: a.BError\n" + at("b") + "Cause 2: a.CError\n" + at("c"), "AError()[a] < BError()[b] + CError()[c]"},
		{"prose", first + "Cause: the disk\n", "AError()[a]"},
		{"in a message", "a.AError: x\nCause: a.BError: y\n" + at("a"), "AError(x\nCause: a.BError: y)[a]"},
		{"nested in a message", "a.AError: x;\n  nested exception is:\na.BError: y\n" + at("a"), "AError(x;\n  nested exception is:\na.BError: y)[a]"},
		{"a logger's class first", "3:23 PM a.Job: ShopException: x\n" + at("a"), "ShopException(x)[a]"},
		{"remote class", "a.RemoteException(b.Quota): full\n" + at("a") + "\n" + at("b"), "RemoteException(b.Quota: full)[a b]"},
		{"semicolon", "a.SAXParseException; line: 3\n" + at("a"), "SAXParseException(line: 3)[a]"},
		{"Reactor repeats the top", first + "\tSuppressed: a.Assembly: \nOriginal Stack Trace:\n" + at("a", "b"), "AError()[a b] + Assembly()[]"},
	})
}

func TestFramesInMessages(t *testing.T) {
	quoted := strings.TrimSuffix(at("q"), "\n")
	checkShapes(t, []shape{
		{"arrows", "a.Unwanted: \nhere:\n-> at a.B.c(B.java:1)\nbut:\n-> at a.B.d(B.java:2)\n" + at("a"),
			"Unwanted(here:\n-> at a.B.c(B.java:1)\nbut:\n-> at a.B.d(B.java:2))[a]"},
		{"classes set off", "a.AssertionError: \nwanted:\n  a.BError\nbut was:\n  a.CError\n" + at("a"), "AssertionError(wanted:\n  a.BError\nbut was:\n  a.CError)[a]"},
		{"in quotes", "a.AError: caught\n  \"a.BError: y\n" + at("q") + "\"\n" + at("a"), "AError(caught\n  \"a.BError: y\n" + quoted + "\n\")[a]"},
		{"cut short", "a.AError: was:\n  a.BError: y\n" + at("q") + "\t...(7 remaining lines not displayed)\n" + at("a"),
			"AError(was:\n  a.BError: y)[a]"},
		{"ended by a blank line", "a.AError: x\nit was: a.BError: y\n" + at("q") + "\n" + at("a"), "AError(x\nit was: a.BError: y\n" + quoted + ")[a]"},
		{"a list of places", "a.AError: x\n1) bad\n  at a.B.c(B.java:1)\n1 error\n" + at("a"), "AError(x\n1) bad\n  at a.B.c(B.java:1)\n1 error)[a]"},
		{"Spark", "a.AError: w: a.JobError: j\n" + at("w") + "Caused by: a.JobError: lost: a.BError\n" + at("q") + "Driver stacktrace:\n" + at("a") + "Caused by: a.BError\n" + at("q"),
			"AError(w: a.JobError: j)[w] < JobError(lost: a.BError\n" + quoted + "\nDriver stacktrace:)[a] < BError()[q]"},
	})
}

func TestFormsOfFrames(t *testing.T) {
	checkShapes(t, []shape{
		{"a loader's phrase", "a.AError\n\tat Loader for git-api//a.B.c(B.java:1)\n" + at("a"), "AError()[c a]"},
		{"no at", "  => a.AError: x\ny\n     a.B.c(B.java:1)\n     java.base/a.B.d(B.java:2)\n     [...]\n", "AError(x\ny)[c d]"},
		{"no at, under a list", "    => a.Many: 1\n\ta.AError: x\n       a.B.c(B.java:1)\n       a.B.d(B.java:2)\n", "Many(1\n\ta.AError: x)[c d]"},
		{"a thread's, with no at", "a.AError: old\nStack of thread 7:\n  a.B.c(B.java:1)\n  a.B.d(B.java:2)\n  a.B.e(B.java:2)\n", ""},
		{"wrapped after at", "a.AError: x\n    at\n a.B.c(B.java:1)\n    at a.B.d(B.java:2)\n    at\na.B.e(B.java:3)\n", "AError(x)[c d e]"},
		{"touching the prefix", "7|INFO|Main|a.AError: x\n7|INFO|Main|at a.B.c(B.java:1)\n7|INFO|Main|at a.B.d(B.java:2)\n", "AError(x)[c d]"},
		{"wide spaces", "a.AError\n\u2002\u2002at a.B.c(B.java:1)\n", "AError()[c]"},
	})
}

func TestLostLineEnds(t *testing.T) {
	for _, trace := range []string{
		"a.AError: no luck at all\n" + at("a", "b") + "Caused by: a.BError: y\n" + at("c") + "\t... 1 more\n",
		"a.DoorOpen: shut it\n" + at("a", "b"),
		"a.AError\n\tat a.B.c(B.java:1) ~[b.jar:1]\n\tat a.B.d(Native Method) [?:?]\n",
		"Exception in thread \"main\" a.AError: x\n" + at("a"),
		"a.AError: x\n" + at("a", "b") + "a.BError: y\n" + at("c") + "a.Third: z\n" + at("d"),
	} {
		want := outline(read(t, trace))
		flat := strings.ReplaceAll(strings.TrimSpace(trace), "\n", " ")
		for _, input := range []string{flat, strings.ReplaceAll(flat, "\t", ""), "10:00:00 ERROR no luck: " + flat} {
			if got := outline(read(t, input+"\n")); got != want || want == "" {
				t.Errorf("%q:\n got %q\nwant %q", input, got, want)
			}
		}
	}
	for _, row := range []string{"a.AError|\tat a.B.c(B.java:1)|\tat a.B.d(B.java:2)", `"7","a.AError at a.B.c(B.java:1) at a.B.d(B.java:2)","x"`} {
		if got := outline(read(t, row+"\n")); got != "AError()[c d]" {
			t.Errorf("%s gave %s", row, got)
		}
	}
	if got := outline(read(t, "a.AError: leaked at a.B.c(B.java:1)\n")); got != "" {
		t.Errorf("a message that names a place gave %s", got)
	}
}

func TestUncaughtWithoutFrames(t *testing.T) {
	const oom = "Exception in thread \"main\" java.lang.OutOfMemoryError: heap\n"
	checkShapes(t, []shape{
		{"alone", oom + "bye\n", "OutOfMemoryError(heap)[]"},
		{"with no package", "Exception in thread \"main\" Main$1: x\n", "Main$1(x)[]"},
		{"twice", oom + oom, "OutOfMemoryError(heap)[]; OutOfMemoryError(heap)[]"},
		{"before a trace", oom + "a.AError\n" + at("a"), "OutOfMemoryError(heap)[]; AError()[a]"},
		{"before a logged one", oom + "10:00:00 ERROR no load: a.DoorOpen: x\n" + at("a"), "OutOfMemoryError(heap)[]; DoorOpen(x)[a]"},
		{"with a cause", oom + "Caused by: a.AError\n" + at("a"), "OutOfMemoryError(heap)[] < AError()[a]"},
		{"with frames after all", oom + "more\n" + at("a"), "OutOfMemoryError(heap\nmore)[a]"},
		{"a remark", "grep for Exception in thread \"main\" in the log\n", ""},
	})
	if d := read(t, oom)[0]; d.Event != native.EventOOM || d.Symptom != native.SymptomUnhandled || d.Walks[0].Thread != "main" {
		t.Errorf("%+v", d)
	}
}

func TestAndroid(t *testing.T) {
	const tag = "03-04 10:11:12.123  812  812 E AndroidRuntime: "
	dumps := read(t, tag+"FATAL EXCEPTION: main\n"+tag+"Process: com.acme, PID: 812\n"+tag+"bxy: no\n"+tag+"\tat o.a.b(SourceFile:3)\n"+tag+"\tat o.a.c(Unknown Source:2)\n")
	if got := outline(dumps); got != "bxy(no)[b c]" || dumps[0].Symptom != native.SymptomUnhandled || dumps[0].Walks[0].Thread != "main" {
		t.Errorf("%s: %+v", got, dumps)
	}
}
