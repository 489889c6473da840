package rules

import (
	"strings"
	"testing"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules/internal/cond"
)

func sampleDump() *native.Dump {
	return &native.Dump{
		Source: "out.log", Format: native.FormatJavacore, Runtime: native.RuntimeOpenJ9, Version: "0.60.0",
		Event: native.EventCrash, Signal: "SIGSEGV", FaultAddress: "0xffffffffffffff00", VMState: "0x00040000",
		Problems: []string{"page missing"}, Attrs: map[string]string{"b": "2", "a": "1"},
		Walks: []native.Walk{
			{Thread: "idle", BlockedBy: "worker-1"},
			{
				Thread: "worker-1", Failing: true, Result: native.ResultStackCorrupt, CPUMillis: 12.5,
				Exception: native.Exception{Type: "java.lang.IllegalStateException", Message: "cart 17 is closed"},
				Causes:    []native.Cause{{Type: "java.io.IOException", Frames: []native.Frame{{Function: "Pipe.write"}}}},
				Frames: []native.Frame{
					{Function: "raise", Kind: native.KindNative, Hidden: true, Address: 0xffff800000000000},
					{Function: "com.acme.Cart.close", Class: "com.acme.Cart", Method: "close", File: "Cart.java", Line: 42, Type: native.FrameFinally, InApp: true},
					{Function: "com.acme.Shop.checkout", Class: "com.acme.Shop", Method: "checkout", Line: 88, InApp: true},
					{Function: "java.lang.Thread.run", Type: native.FrameThreadStart},
				},
			},
		},
	}
}

// bothWays loads sources with the index and lowering, and with neither.
func bothWays(t testing.TB, lib *builtins.Library, sources ...Source) (tuned, plain *Set) {
	t.Helper()
	tuned, problems := Load(lib, sources...)
	if len(problems) > 0 {
		t.Fatalf("%s: %v", sources[0].Text, problems)
	}
	compiler := cond.NewCompiler(lib)
	compiler.Plain = true
	plain, _ = load(compiler, sources)
	return tuned, plain
}

// outcomes has a letter for each walk: y for a match, n for none and e for an error.
func outcomes(s *Set, d *native.Dump) (letters string, err error) {
	all := []byte(strings.Repeat("n", len(d.Walks)))
	for _, hit := range s.Match(d, nil) {
		if all[hit.Walk] = 'y'; hit.Err != nil {
			all[hit.Walk], err = 'e', hit.Err
		}
	}
	return string(all), err
}

func TestConditions(t *testing.T) {
	// The first walk has no frames.
	const table = `
ny result == STACK_CORRUPT && any(frames, .type == FINALLY)
ny result == StackWalkResult.STACK_CORRUPT and any(frames, {#.type == CLRDataDetailedFrameType.FINALLY})
yy result > FRAME_NOT_FOUND && result < BAD_STATE_BUFFER
ny NONE < result <= STACK_CORRUPT
yn result in [FRAME_NOT_FOUND, NONE]
ny result not in reverse([FRAME_NOT_FOUND, NONE])
ny result.name == "STACK_CORRUPT" && result.ordinal == 3 && result.code == 5
yy StackWalkResult.values()[0] == FRAME_NOT_FOUND && StackWalkResult.from_code(3) == FRAME_NOT_FOUND
yy StackWalkResult.value_of(result.name) == result
ee StackWalkResult.value_of(thread) == result
yy sort([BAD_STATE_BUFFER, NONE, FRAME_NOT_FOUND]) == [FRAME_NOT_FOUND, NONE, BAD_STATE_BUFFER]
yy max(STACK_CORRUPT, BAD_STATE_BUFFER) == BAD_STATE_BUFFER
ny FINALLY in uniq(map(frames, .type))
ny any(reverse(frames), .type == FINALLY) && any(concat(frames, root_cause.frames), .function == "Pipe.write")
ny string(result) == "STACK_CORRUPT"
ny find(frames, .type == FINALLY)?.line == 42
yn find(frames, .type == FINALLY)?.line != 42
ny find(frames, .type == FINALLY)?.line > 1
ny find(frames, .type == FINALLY)?.type.name == "FINALLY"
yn find(frames, .type == FINALLY) == nil
yn (find(frames, .type == FINALLY)?.line ?? 0) == 0
yy (find(frames, .type == FINALLY) ?? top).function == top.function
ny find(frames, .type == FINALLY)?.in_app
yn !find(frames, .type == FINALLY)?.in_app
ey find(frames, .type == FINALLY).line == 42
ny findIndex(frames, .in_app) == 1 && findLastIndex(frames, .in_app) + 1 == 3
ny findIndex(frames, .in_app) < findIndex(frames, .type == THREAD_START)
ny first(map(frames, .function)) == "raise" && last(frames)?.type == THREAD_START
ny upper(first(frames)?.function) == "RAISE"
ey frames[1].line == 42
ey frames[-1].function == "java.lang.Thread.run"
ny frames?.[1].line == 42 && get(frames, 2)?.line == 88
ny len(frames) > 1 && frames[1].function == "com.acme.Cart.close"
ey frames[0].hidden && has_frame(frames, "raise")
ny has_frame(frames[1:], "*.close") && !has_frame(frames[2:], "*.close") && len(frames[:2]) == 2
ny has_frame(filter(frames, .in_app), "*.checkout") && has_frame(take(frames, 2), "*.close")
yn top.function == ""
ny top.method == "close" && top.kind == "managed" && top.class endsWith "Cart"
ny any(frames, .address == "0xffff800000000000" && .kind == "native")
nn address_below(dump.fault_address, 4096)
yy dump.event == "crash" && dump.signal in ["SIGBUS", "SIGSEGV"] && dump.vm_state == "0x00040000"
yy dump.attrs["a"] == "1" && dump.attrs.b == "2" && dump.attrs.c == "" && "a" in dump.attrs && "c" not in dump.attrs
yy keys(dump.attrs) == ["a", "b"] && join(values(dump.attrs), "") == "12"
yy "page missing" in dump.problems && any(dump.problems, # contains "page") && any(dump.problems, upper(#) startsWith "PAGE")
ny count(dump.walks, .blocked_by == thread) == 1 && len(waiters(dump, thread)) == 1
yy any(dump.walks, .failing && any(.frames, .line == 88) && .dump.event == "crash")
yy dump.focus.thread == "worker-1" && dump.walks[0].thread == "idle"
ny any(frames, let f = #; any(frames, .line > f.line && f.line > 0))
ny let app = filter(frames, .in_app); len(app) == 2 && all(app, .line > 0)
ny let f = find(frames, .in_app); f != nil && f.line == 42
ny one(frames, .hidden) && none(frames, .inlined) && sum(frames, .line) == 130
ny reduce(frames, #acc + .line, 0) == 130 && map(frames, #index)[3] == 3
ny len(frames) > 0 && sortBy(frames, .line, "desc")[0].line == 88
ny any(values(groupBy(frames, .in_app)), len(#) == 2) && len(groupBy(frames, .type)[FINALLY]) == 1
ny {"worker-1": 1, "x": 2}[thread] == 1
ny cpu_ms > 12 && cpu_ms == 12.5 && round(cpu_ms) == 13
yy (failing ? 1 : 0.5) > 0 && (failing ? 1 : 0.0) in [0, 1]
ny (failing ? thread : nil) == "worker-1"
ny if failing { true } else { false }
ny exception.message matches "^cart [0-9]+" && regexp_find(exception.message, "([0-9]+)") == "17"
ny root_cause.type == "java.io.IOException" && any(causes, has_frame(.frames, "Pipe.*"))
ny in_order(frames, "*.close", "*.run") && calls(frames, "*.checkout", "*.close") && caller(frames, "*.close").line == 88
ny first_app_frame(frames).line == 42 && count_frames(top_frames(frames, 2), "com.acme.*") == 2
ny glob(thread, "worker-*") && hasPrefix(thread, "work") && thread[0:4] == "work" && split(thread, "-")[1] == "1"
ny frames | filter(.in_app) | map(.method) | join(",") == "close,checkout"
yy version_at_least(dump.version, "0.9") && version_before(dump.version, "0.100")
ee int(thread) > 0
ey 100 % len(frames) == 0
ny max(map(frames, .line)) == 88 && bitand(top.line, 2) == 2 && 3 in 1..len(frames)
ny len(uniq(map(frames, .in_app))) == 2 && len(flatten(map(causes, .frames))) == 1
ny map(frames, .line) == [0, 42, 88, 0]
yn frames == []`
	lib := builtins.Standard()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		want, condition, _ := strings.Cut(strings.TrimSpace(line), " ")
		t.Run(condition, func(t *testing.T) {
			tuned, plain := bothWays(t, lib, Inline("r", condition))
			for name, s := range map[string]*Set{"tuned": tuned, "plain": plain} {
				if got, err := outcomes(s, sampleDump()); got != want {
					t.Errorf("%s: got %s (%v), want %s", name, got, err, want)
				}
			}
		})
	}
}
