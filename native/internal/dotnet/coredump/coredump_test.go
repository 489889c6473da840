package coredump

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/coredump/dumptest"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

func ending(d *native.Dump) string {
	return strings.Join(strings.Fields(fmt.Sprintln(d.Event, d.Symptom, d.Signal, d.FaultAddress, d.Module)), " ")
}

func TestEndings(t *testing.T) {
	const segv, abort, fpe = 11, 6, 8
	throw := func(s *shop, name string) uint64 { return s.Exception(dumptest.Throw{Type: "System." + name}) }
	for name, c := range map[string]struct {
		crash                  func(*shop, *dumptest.Thread)
		ending, exception, top string
	}{
		"unhandled": {func(s *shop, t *dumptest.Thread) { t.Throw(throw(s, "IO.IOException")).Die(0) },
			"exception unhandled", "System.IO.IOException", "Shop.Till.Pay"},
		"null": {func(s *shop, t *dumptest.Thread) { t.Fault(throw(s, "NullReferenceException"), 8).Die(0) },
			"exception unhandled", "System.NullReferenceException", "Shop.Till.Pay"},
		"division": {func(s *shop, t *dumptest.Thread) {
			t.Receive(fpe, 0).Handle(throw(s, "DivideByZeroException")).Die(0)
		}, "exception unhandled", "System.DivideByZeroException", "Shop.Till.Pay"},
		"wild pointer": {func(s *shop, t *dumptest.Thread) { t.Fault(throw(s, "AccessViolationException"), 0xbad000).Die(0) },
			"crash SIGSEGV 0xbad000", "System.AccessViolationException", "Shop.Till.Pay"},
		"overflow": {func(s *shop, t *dumptest.Thread) { t.Fault(0, 0).Die(throw(s, "StackOverflowException")) },
			"crash stack-overflow", "System.StackOverflowException", "Shop.Till.Pay"},
		"overflow in C": {func(s *shop, t *dumptest.Thread) {
			t.PInvoke(s.Plugin.Function("dig", dumptest.CFrame)).SwitchStack().Die(throw(s, "StackOverflowException"))
		}, "crash stack-overflow", "System.StackOverflowException", "dig"},
		"FailFast": {func(s *shop, t *dumptest.Thread) {
			t.Managed(s.CoreLib.Compile("FailFast").At(0)).Sleep().Die(throw(s, "ExecutionEngineException"))
		}, "crash fail-fast", "System.ExecutionEngineException", "Shop.Till.Pay"},
		"fault in C, after an exception was handled": {func(s *shop, t *dumptest.Thread) {
			t.PInvoke(s.Plugin.Function("weigh", dumptest.CFrame)).Receive(segv, 0x10).Die(throw(s, "IO.IOException"))
		}, "crash SIGSEGV 0x10 libplugin.so", "", "weigh"},
		"the kernel's core of that": {func(s *shop, t *dumptest.Thread) {
			t.PInvoke(s.Plugin.Function("weigh", dumptest.CFrame)).Signal = segv
		},
			"crash SIGSEGV libplugin.so", "", "weigh"},
		"abort in C": {func(s *shop, t *dumptest.Thread) {
			t.PInvoke(s.Plugin.Function("check", dumptest.CFrame)).C(s.Libc.Function("abort", dumptest.CFrame)).Signal = abort
		}, "crash SIGABRT libplugin.so", "", "check"},
	} {
		t.Run(name, func(t *testing.T) {
			eachRelease(t, func(t *testing.T, s *shop) {
				s.inMain("bystander").Sleep()
				c.crash(s, s.inMain("culprit").Managed(s.pay.At(0)))
				d := mustRead(t, s.Bytes())
				w := d.Walks[d.Focus()]
				if ending(d) != c.ending || w.Thread != "culprit" || w.Exception.Type != c.exception || w.Top().Function != c.top || w.Result != none {
					t.Errorf("got %q on %s, %v: %s", ending(d), w.Thread, w.Result, dlltest.SketchWalk(w))
				}
			})
		})
	}
}

func TestFailFastInACatchOnDotnet8(t *testing.T) {
	s := newShop(8)
	s.inMain("main").Managed(s.module.Compile("GiveUp").At(0)).Throw(s.Exception(dumptest.Throw{Type: "System.FormatException"})).Die(0)
	if got := ending(mustRead(t, s.Bytes())); got != "crash fail-fast" {
		t.Errorf("got %q", got)
	}
}

func TestAWatchdogsAbortLeavesACaughtExceptionCaught(t *testing.T) {
	const abort = 6
	eachRelease(t, func(t *testing.T, s *shop) {
		caught := s.Exception(dumptest.Throw{Type: "System.FormatException"})
		s.inMain("main").Handle(caught).Sleep().Kill(abort).Die(caught)
		if got := ending(mustRead(t, s.Bytes())); got != "crash SIGABRT libc.so.6" {
			t.Errorf("got %q", got)
		}
	})
}

func TestDebuggersStopIsASnapshot(t *testing.T) {
	const interrupt, stop, collectors = 2, 19, 34
	for _, signal := range []int{interrupt, stop, collectors} {
		s := newShop(10)
		s.Core.ByDebugger = true
		s.inMain("main").Sleep().Signal = signal
		s.inMain("other").Sleep()
		if d := mustRead(t, s.Bytes()); ending(d) != "snapshot" || d.Walks[0].Failing {
			t.Errorf("signal %d: got %q", signal, ending(d))
		}
	}
}

func TestCauses(t *testing.T) {
	trace := func(s *shop) []dumptest.Step {
		return []dumptest.Step{{Method: s.pay, At: s.pay.At(0)}, {Method: s.sell, At: s.sell.At(inFinally)}}
	}
	const origin = "[Shop.Till.Pay:30 Shop.Till.Sell:21=FINALLY]"
	for name, c := range map[string]struct {
		throw func(*shop) uint64
		want  string
	}{
		"an aggregate": {func(s *shop) uint64 {
			root := s.Exception(dumptest.Throw{Type: "System.FormatException", Message: "größe 😀", Trace: trace(s)})
			first := s.Exception(dumptest.Throw{Type: "System.IO.IOException", Message: "first", Inner: []uint64{root}})
			second := s.Exception(dumptest.Throw{Type: "System.IO.IOException", Message: "second"})
			return s.Exception(dumptest.Throw{Type: "System.AggregateException", Inner: []uint64{first, second}})
		}, "System.AggregateException [] <- System.IO.IOException: first [] <- System.FormatException: größe 😀 " + origin + " + System.IO.IOException: second []"},
		"a rethrow": {func(s *shop) uint64 {
			return s.Exception(dumptest.Throw{Type: "System.FormatException", Trace: trace(s)})
		},
			"System.FormatException [] <- System.FormatException " + origin},
		"a first throw": {func(s *shop) uint64 {
			return s.Exception(dumptest.Throw{Type: "System.FormatException", Trace: []dumptest.Step{{Method: s.main, At: s.main.At(0)}}})
		}, "System.FormatException []"},
		"its own cause": {func(s *shop) uint64 {
			e := s.Exception(dumptest.Throw{Type: "System.FormatException"})
			s.Put(e+dumptest.InnerField, 8, e)
			return e
		}, "System.FormatException []"},
	} {
		eachRelease(t, func(t *testing.T, s *shop) {
			s.inMain("main").Throw(c.throw(s)).Die(0)
			w := mustRead(t, s.Bytes(), shopDLL().Write(t)).Walks[0]
			w.Frames = nil
			if got := dlltest.SketchWalk(w); got != c.want {
				t.Errorf("%s: got %s", name, got)
			}
		})
	}
}

func TestLocks(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		sleeper := func(name string) *dumptest.Thread { return s.inMain(name).Sleep() }
		a, b, c, behind := sleeper("a"), sleeper("b"), sleeper("c"), sleeper("behind")
		a.Await(s.Monitor(s.module.Type("Shop.Till"), b), true)
		b.Await(s.Lock(c), false)
		c.AwaitInitializer(a)
		behind.Await(s.Monitor(s.module.Type("Shop.Till"), a), true)
		sleeper("idle")

		var got []string
		for _, w := range mustRead(t, s.Bytes()).Walks {
			class, _, _ := strings.Cut(w.Lock, "@")
			got = append(got, fmt.Sprint(w.Thread, " ", class, " ", w.BlockedBy, "#", w.BlockedByID, " ", w.Deadlocked))
		}
		want := []string{"a Shop.Till b#2 true", "b System.Threading.Lock c#3 true", "c initialization a#1 true", "behind Shop.Till a#1 false", "idle  # false"}
		if !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestDescriptorOverridesTheTable(t *testing.T) {
	s := newShop(10)
	s.Describe()
	s.inMain("main").Sleep()
	d := mustRead(t, s.Bytes())
	wantWalk(t, d, "main", none, mainFrame)
	if d.Attrs["layout"] != "described" {
		t.Errorf("attrs: %v", d.Attrs)
	}
}

func TestKernelCoreNeedsItsFiles(t *testing.T) {
	eachRelease(t, func(t *testing.T, s *shop) {
		s.inMain("main").Managed(s.sell.In(finallyClause, inFinally)).Sleep()
		s.module.Image.Omitted = true
		data := s.Bytes()

		// Another build has another number of methods.
		other := shopDLL()
		other.Methods = other.Methods[:5]
		d := mustRead(t, data, other.Write(t))
		wantWalk(t, d, "main", none, "?Shop.dll=FINALLY ?Shop.dll")
		if len(d.Problems) != 1 || !strings.Contains(d.Problems[0], "pages of Shop.dll") {
			t.Errorf("problems: %q", d.Problems)
		}

		folder := shopDLL().Write(t)
		d, warnings, _ := tryRead(t, data, folder)
		wantWalk(t, d, "main", none, "Shop.Till.Sell:21=FINALLY Shop.Till.Main:10=PROCESS_START")
		if len(warnings) != 1 || !strings.HasPrefix(warnings[0], filepath.Join(folder, "Shop.dll")+": was matched") || d.Attrs["matched_by_size"] != "Shop.dll" {
			t.Errorf("warnings %q, attrs %v", warnings, d.Attrs)
		}
	})
}

func TestRefusals(t *testing.T) {
	narrow := dumptest.New(10)
	narrow.Core.BigEndian = true
	for want, p := range map[string]*dumptest.Process{".NET 7.0.7": dumptest.New(7), ".NET 11.0.7": dumptest.New(11), ".NET on s390x": narrow} {
		p.Thread("main")
		if _, _, err := tryRead(t, p.Bytes()); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "give the crash report") {
			t.Errorf("%s: got %v", want, err)
		}
	}
}

func TestWhatIsLostCostsOnlyItself(t *testing.T) {
	for name, c := range map[string]struct {
		damage          func(*shop, *dumptest.Thread)
		result          native.StackWalkResult
		frames, problem string
	}{
		"the list of threads": {func(s *shop, _ *dumptest.Thread) { s.Put(s.ThreadStore+88, 8, 0x99) }, none, "Shop.Till.Pay " + mainFrame, "list of threads"},
		"the list's end":      {func(s *shop, t *dumptest.Thread) { s.Put(t.Address+112, 8, t.Address+112) }, none, "Shop.Till.Pay " + mainFrame, "no end"},
		"the map of code":     {func(s *shop, _ *dumptest.Thread) { s.Put(s.Table, 8, s.New(2048)) }, notFound, "", "map of its code"},
		"the stack":           {func(_ *shop, t *dumptest.Thread) { t.Stack.Omitted = true }, notFound, "", ""},
		"CoreLib":             {func(s *shop, _ *dumptest.Thread) { s.CoreLib.Image.Omitted = true }, notFound, "", "which runtime"},
	} {
		s := newShop(10)
		s.inMain("sound").Sleep()
		victim := s.inMain("").Managed(s.pay.At(0)).PInvoke(s.Plugin.Function("weigh", dumptest.CFrame))
		victim.Signal = 11
		c.damage(s, victim)
		d := mustRead(t, s.Bytes())
		t.Run(name, func(t *testing.T) {
			wantWalk(t, d, "0x2bd", c.result, c.frames)
			if problems := strings.Join(d.Problems, "\n"); !strings.Contains(problems, c.problem) || ending(d) != "crash SIGSEGV libplugin.so" {
				t.Errorf("got %q, problems %q", ending(d), problems)
			}
		})
	}
}
