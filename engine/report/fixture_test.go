package report

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if d := diff.Diff(path, want, "got", []byte(got)); d != nil {
		t.Errorf("output differs; run with -update if that is meant:\n%s", d)
	}
}

func written(t testing.TB, format Format, r *engine.Report, o Options) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, format, r, o); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// java makes frames from "package.Class.method:line". Those in shop are the application's.
func java(places ...string) []native.Frame {
	return mapped(places, func(place string) native.Frame {
		function, line, _ := strings.Cut(place, ":")
		names := strings.Split(function, ".")
		f := native.Frame{Function: function, File: names[len(names)-2] + ".java", InApp: names[0] == "shop"}
		f.Line, _ = strconv.Atoi(line)
		return f
	})
}

func corruptWalk() native.Walk {
	frames := java("java.lang.Thread.sleep:509", "shop.Cart.release:80", "shop.Cart.close:41")
	frames[1].Compiled, frames[1].Inlined = true, true
	frames[2].Type, frames[2].Compiled = native.FrameFinally, true
	for i := range 15 {
		frames = append(frames, java(fmt.Sprintf("org.web.Filter%d.next:%d", i, 10+i))...)
	}
	return native.Walk{
		Thread: "checkout-1", ID: "0x1f00", State: "TIMED_WAITING", Frames: frames,
		Result: native.ResultStackCorrupt, ResultSource: native.SourceWalked, Reason: "return address 0x4141 is in no method",
	}
}

func thrownWalk() native.Walk {
	return native.Walk{
		Thread: "main", Failing: true, Exception: native.Exception{Type: "shop.OrderFailed", Message: "order 7\nsee the log"},
		Frames:     java("shop.Orders.place:30", "shop.Main.main:9"),
		Causes:     []native.Cause{{Type: "java.io.IOException", Message: "disk full", Frames: java("java.io.File.write:1", "shop.Ledger.append:12", "shop.Orders.place:28", "shop.Main.main:9")}},
		Suppressed: []native.Cause{{Type: "java.lang.IllegalStateException", Frames: java("shop.Ledger.close:50", "shop.Main.main:9")}},
	}
}

func blockedWalk(thread, lock, holder string, deadlocked bool) native.Walk {
	return native.Walk{
		Thread: thread, State: "BLOCKED", Lock: "shop." + lock + "@0x10", BlockedBy: holder, Deadlocked: deadlocked,
		Frames: java("shop."+lock+".enter:20", "java.lang.Thread.run:1583"),
	}
}

// add appends a group whose sightings are a day apart, with a finding from each rule for each.
func add(r *engine.Report, g engine.Group, sightings int, d native.Dump) {
	g.Example, g.Count, g.Severity = &d, sightings, g.Rules[0].Severity
	for i := range sightings {
		s := engine.Sighting{
			Source: strings.Repeat("again/", min(i, 4)) + d.Source, Line: d.Line, Thread: d.Walks[0].Thread, Version: d.Version,
			Time: time.Date(2026, 3, 1+i%300, 12, 0, 0, 0, time.UTC).Format(time.RFC3339),
		}
		if i == 0 {
			s.Also = d.Files
		}
		g.Sightings = append(g.Sightings, s)
		for _, rule := range g.Rules {
			f := engine.Finding{
				Rule: rule.ID, Severity: rule.Severity, Message: rule.Message, Source: s.Source, Line: s.Line, Thread: s.Thread,
				Fingerprint: g.Fingerprint, Status: g.Status, Issue: strings.Join(g.Issues, ""),
			}
			if f.Fails(r.Summary.FailOn) {
				r.Summary.Failing++
			}
			g.Findings = append(g.Findings, len(r.Findings))
			r.Findings = append(r.Findings, f)
		}
	}
	r.Groups = append(r.Groups, g)
	s := &r.Summary
	*map[engine.Status]*int{engine.StatusNew: &s.New, engine.StatusKnown: &s.Known, engine.StatusRegression: &s.Regressions}[g.Status]++
	s.Files, s.Dumps, s.Walks = s.Files+sightings, s.Dumps+sightings, s.Walks+sightings*len(d.Walks)
	s.Failures, s.Findings = s.Failures+sightings, len(r.Findings)
}

func sampleReport() *engine.Report {
	r := &engine.Report{Schema: 1, Summary: engine.Summary{FailOn: rules.Error, Files: 2, EmptyFiles: 2}}
	thrown := engine.GroupRule{ID: "uncaught", Severity: rules.Error, Message: "nothing caught shop.OrderFailed", Advice: "Start at the root cause."}
	add(r, engine.Group{
		Fingerprint: "v1-aaaa", Signature: "java.io.IOException in shop.Ledger.append", Status: engine.StatusRegression,
		Issues: []string{"https://bugs.example.com/7"}, Rules: []engine.GroupRule{thrown}, Similar: []string{"v1-eeee"},
	}, 1, native.Dump{Source: "ci/job 1.zip!out.log", Line: 40, Format: native.FormatJavaException, Event: native.EventException, Walks: []native.Walk{thrownWalk()}})
	add(r, engine.Group{
		Fingerprint: "v1-bbbb", Signature: "STACK_CORRUPT in shop.Cart.release", Status: engine.StatusNew,
		Shared: []engine.Fact{{Name: "os", Value: "linux"}, {Name: "version", Value: "0.60.0"}},
		Rules: []engine.GroupRule{
			{ID: "corrupt-in-finally", Severity: rules.Error, Message: "the stack is corrupt below a finally block", Advice: strings.Repeat("Start with what that block releases. ", 4)},
			{ID: "failed-walk", Severity: rules.Warning, Message: "the walk failed"},
		},
	}, 4, native.Dump{
		Source: "night/core.dmp", Files: []string{"night/javacore.txt"}, Format: native.FormatJ9Core, Runtime: native.RuntimeOpenJ9, Version: "0.60.0",
		OS: "linux", Arch: "amd64", PID: 42, Event: native.EventCrash, Signal: "SIGSEGV", FaultAddress: "0x8", Module: "libshop.so",
		VMState: "0x00040000", VMComponent: "JNI", Walks: []native.Walk{corruptWalk()},
	})
	add(r, engine.Group{
		Fingerprint: "once-cccc", Signature: "shop.OrderFailed", Thin: true, Status: engine.StatusNew, Rules: []engine.GroupRule{thrown},
	}, 1, native.Dump{Source: `/var/log/app.log`, Line: 3, Walks: []native.Walk{{Failing: true, Exception: native.Exception{Type: "shop.OrderFailed"}}}})
	add(r, engine.Group{
		Fingerprint: "v1-dddd", Signature: "deadlock of shop.Bank.enter and shop.Till.enter", Status: engine.StatusNew,
		Rules: []engine.GroupRule{{ID: "deadlock", Severity: rules.Warning, Message: "two threads wait for each other"}},
	}, 1, native.Dump{Source: "jstack.txt", Line: 1, Walks: []native.Walk{blockedWalk("a", "Bank", "b", true), blockedWalk("b", "Till", "a", true)}})
	add(r, engine.Group{
		Fingerprint: "v1-eeee", Signature: "java.io.IOException in shop.Ledger.flush", Status: engine.StatusKnown,
		Note: "the disk of agent 3", Rules: []engine.GroupRule{thrown},
	}, 2, native.Dump{Source: "old.log", Line: 7, Walks: []native.Walk{thrownWalk()}})

	idle := native.Walk{Thread: "timer", State: "WAITING", Frames: java("java.lang.Object.wait:1")}
	for _, w := range []native.Walk{idle, blockedWalk("w1", "Till", "b", false), blockedWalk("w2", "Till", "b", false)} {
		r.Unmoved = append(r.Unmoved, engine.Unmoved{Source: "jstack.txt", Line: 1, Snapshots: 3, Walk: w})
	}
	r.Unmoved = append(r.Unmoved, engine.Unmoved{Source: "jstack.txt", Line: 1, Snapshots: 3, CPUGrowthMillis: 4000, Walk: native.Walk{Thread: "spin", Frames: java("shop.Poll.spin:5")}})
	r.Unseen = []engine.BaselineEntry{{Fingerprint: "v1-ffff", Signature: "SIGBUS in shop.Index.read", Note: "fixed in March?"}}
	r.Errors = []engine.Problem{{Source: "bad.jsonl", Line: 2, Message: "unexpected end of JSON"}}
	r.Warnings = []string{"shop.jar: shop.Cart does not fit its frames"}
	r.Health = &engine.Health{
		Rules: []engine.RuleHealth{
			{ID: "uncaught", Issue: "BUG-7", Hits: 4, Groups: 3, Nanoseconds: 1_250_000, Unlike: []string{"one signature", "another"}},
			{ID: "never"}, {ID: "oom", Bundled: true},
		},
		Contested: []engine.Contest{{Source: "old.log", Line: 7, Thread: "main", Issues: []string{"BUG-7", "BUG-9"}}},
	}
	r.Threads = &engine.Threads{
		Flame: engine.FlameNode{Walks: 10, Children: []engine.FlameNode{
			{Function: "java.lang.Thread.run", Walks: 6, Children: []engine.FlameNode{{Function: "shop.Till.enter", Walks: 5}, {Function: "shop.Bank.enter", Walks: 1}}},
			{Function: "shop.Main.main", Walks: 4},
		}},
		Locks: []engine.LockGraph{{Source: "jstack.txt", Line: 1, Waits: mapped(lockedWalks(), func(w native.Walk) engine.Wait {
			return engine.Wait{Thread: w.Thread, Lock: w.Lock, BlockedBy: w.BlockedBy, Deadlocked: w.Deadlocked}
		})}},
	}
	return r
}

// lockedWalks has a deadlock with a thread behind it, and a chain of two levels behind "backup".
func lockedWalks() []native.Walk {
	walks := []native.Walk{
		blockedWalk("a", "Bank", "b", true), blockedWalk("b", "Till", "a", true), blockedWalk("late", "Bank", "b", false),
		blockedWalk("writer", "Disk", "backup", false),
	}
	for i := range 6 {
		walks = append(walks, blockedWalk(fmt.Sprint("http-", i), "Cache", "writer", false))
	}
	return walks
}

// hostile is text that would act as markup or a command in one format or another.
const hostile = "</script></pre></code><img src=x onerror=alert(1)>]]>\n::error::boom\r\n  ::stop-commands::x ##[error]boom \x1b[2J\u009b\u202e\x00\xff" +
	"\n```\n| @octocat \\| `x` [link](http://example.com) {0} {{script}} %0A"

func hostileDump(s string) native.Dump {
	frames := []native.Frame{{Function: s, File: s, Module: s, Line: 1, InApp: true}}
	return native.Dump{
		Source: s, Version: s, OS: s, Time: s, Message: s + ".", Assertion: s, Module: s, Compiling: s, Problems: []string{s}, Files: []string{s},
		Test: native.TestCase{Suite: s, Name: s}, Flags: []string{s}, Libraries: []string{s},
		Log: native.LogRecord{Level: s, Logger: s, Thread: s, Message: s, Fields: map[string]string{s: s}, Before: []string{s}},
		Walks: []native.Walk{{
			Thread: s, ID: s, State: s, Failing: true, Result: native.ResultStackCorrupt, Reason: s, Lock: s, BlockedBy: s,
			Exception: native.Exception{Type: s, Message: s}, Causes: []native.Cause{{Type: s, Message: s, Frames: frames}}, Frames: frames,
		}},
	}
}

// hostileReport has s in every string that a dump, a rule or a baseline can set.
func hostileReport(s string) *engine.Report {
	r := &engine.Report{Summary: engine.Summary{FailOn: rules.Error}}
	d := hostileDump(s)
	add(r, engine.Group{
		Fingerprint: s, Signature: s, Status: engine.StatusNew, Issues: []string{s}, Note: s, Similar: []string{s}, Owner: s,
		Variants: []engine.Variant{{Variant: s, Status: engine.StatusNew, Frames: []string{s}, Nearest: []engine.Neighbor{
			{Fingerprint: s + ".", Variant: s, Signature: s, Score: 1, Known: true, Frames: []string{s + "."}},
		}}},
		History: &engine.History{Releases: []string{s}},
		Shared:  []engine.Fact{{Name: s, Value: s}}, Rules: []engine.GroupRule{{ID: s, Severity: rules.Error, Message: s, Advice: s}},
	}, 2, d)
	r.Unmoved = []engine.Unmoved{{Source: s, Walk: d.Walks[0]}}
	r.Unseen = []engine.BaselineEntry{{Fingerprint: s, Signature: s, Note: s}}
	r.Summary.UnreadStacks, r.Summary.FirstUnread = 1, s
	r.Errors, r.Warnings = []engine.Problem{{Source: s, Message: s}}, []string{s}
	r.Health = &engine.Health{Rules: []engine.RuleHealth{{ID: s, Issue: s, Unlike: []string{s}}}, Contested: []engine.Contest{{Source: s, Thread: s, Issues: []string{s}}}}
	r.Threads = &engine.Threads{
		Flame: engine.FlameNode{Walks: 1, Children: []engine.FlameNode{{Function: s, Walks: 1}}},
		Locks: []engine.LockGraph{{Source: s, Waits: []engine.Wait{{Thread: s, Lock: s, BlockedBy: s}}}},
	}
	return r
}

// largeReport has that many groups of that many sightings.
func largeReport(groups, sightings int) *engine.Report {
	r := &engine.Report{Summary: engine.Summary{FailOn: rules.Error}}
	base := corruptWalk()
	for i := range groups {
		w := base
		w.Frames = slices.Concat(java(fmt.Sprintf("shop.Job%d.run:1", i)), base.Frames)
		add(r, engine.Group{
			Fingerprint: fmt.Sprint("v1-", i), Signature: "STACK_CORRUPT in " + w.Frames[0].Function, Status: engine.StatusNew,
			Rules: []engine.GroupRule{{ID: "failed-walk", Severity: rules.Error, Message: "the walk failed"}},
		}, sightings, native.Dump{Source: fmt.Sprintf("logs/%d.log", i), Line: 1, Walks: []native.Walk{w}})
	}
	return r
}
