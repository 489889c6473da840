package reference

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/script"
	"github.com/triage/triage/native"
	"github.com/triage/triage/rules"
)

// sample is the dump of whose first walk every example is true.
func sample() *native.Dump {
	return &native.Dump{
		Schema: 1, Source: "logs.zip!run/out.log", Line: 120, Format: native.FormatJavacore, Runtime: native.RuntimeOpenJ9,
		Version: "0.60.0", OS: "linux", Arch: "amd64", PID: 4242, Time: "2026-03-02T10:00:00",
		Event: native.EventCrash, Message: "Segmentation error", Signal: "SIGSEGV", SignalCode: "SEGV_MAPERR",
		FaultAddress: "0x8", Module: "libcart.so", VMState: "0x00040000", VMComponent: "JNI", CompiledMethod: "com.acme.Cart.close",
		Files: []string{"/tmp/core.dmp"}, Truncated: true, Problems: []string{"cut short"}, Attrs: map[string]string{"dump_event": "gpf"},
		Log: native.LogRecord{
			Level: "ERROR", Logger: "com.acme.Api", Thread: "worker-1", Message: "order failed",
			Fields: map[string]string{"tenant": "north"}, Before: []string{"pool exhausted"},
		},
		Test: native.TestCase{Suite: "com.acme.CartTest", Name: "closes"}, Flags: []string{"-Xmx2g"}, Libraries: []string{"/opt/shop/libcart.so"},
		Memory: native.MemorySizes{HeapUsed: 1 << 28, HeapCommitted: 1 << 29, HeapMax: 1 << 30, ContainerLimit: 1 << 30},
		Walks: []native.Walk{{
			Thread: "worker-1", ID: "0x1a2b00", OSID: 4250, State: "BLOCKED", CPUMillis: 1500.5, Failing: true,
			Result: native.ResultStackCorrupt, ResultSource: native.SourceInferred, Reason: "Invalid JIT return address",
			Lock: "com.acme.Ledger@0x10", BlockedBy: "db-writer", BlockedByID: "0x1a2c00", Signature: "s", Fingerprint: "f", Variant: "Broken pipe",
			Exception:  native.Exception{Type: "java.lang.IllegalStateException", Message: "cart 17 is closed"},
			Causes:     []native.Cause{{Type: "java.io.IOException", Message: "Broken pipe", Frames: []native.Frame{{Method: "write"}}}},
			Suppressed: []native.Cause{{Message: "rollback failed"}},
			Frames: []native.Frame{
				{Function: "abort", Kind: native.KindNative, Hidden: true},
				{
					Function: "com.acme.Cart.close", Class: "com.acme.Cart", Method: "close", Descriptor: "()V", Module: "shop",
					File: "Cart.java", Line: 42, PC: 17, Address: 0x7f00c0de, Type: native.FrameFinally, Compiled: true, InApp: true,
				},
				{Function: "com.acme.Shop.checkout", Method: "checkout", Line: 88},
				{Function: "com.acme.Tree.visit", Method: "visit", Repeat: 500},
				{Function: "java.lang.Thread.run"},
			},
		}, {Thread: "db-writer", ID: "0x1a2c00", BlockedBy: "flusher"}, {Thread: "flusher"}},
	}
}

func libraryExamples(t *testing.T, lib *builtins.Library) (examples []builtins.Example) {
	for _, s := range sections(lib) {
		if lib.Type(s.name) == nil && s.name != "functions" {
			continue
		}
		for _, e := range s.entries {
			if strings.HasPrefix(e.result, "ordinal") {
				same := e.name + " == " + e.qualified(e.name)
				e.example = builtins.Example{Rule: same, Script: same}
			}
			if !strings.Contains(e.example.Rule, e.name) || !strings.Contains(e.example.Script, e.name) {
				t.Errorf("%s lacks an example that uses it in each language", e.qualified(e.name))
			}
			examples = append(examples, e.example)
		}
	}
	return examples
}

func TestRuleExamples(t *testing.T) {
	lib := builtins.Standard()
	for _, example := range libraryExamples(t, lib) {
		set, problems := rules.Load(lib, rules.Inline("example", example.Rule))
		if len(problems) > 0 {
			t.Errorf("%s: %v", example.Rule, problems)
		} else if hits := set.Match(sample(), nil); len(hits) == 0 || hits[0].Walk > 0 || hits[0].Err != nil {
			t.Errorf("%s: got %+v", example.Rule, hits)
		}
	}
}

func TestScriptExamples(t *testing.T) {
	lib := builtins.Standard()
	for _, example := range libraryExamples(t, lib) {
		text := fmt.Sprintf("def triage_dump(dump):\n    walk = dump.walks[0]\n    return finding('example', repr(%s))", example.Script)
		s, errs := script.Load(script.Host{Lib: lib}, fstest.MapFS{"a.star": {Data: []byte(text)}}, "a.star", "a.star")
		if errs != nil {
			t.Errorf("%s: %v", example.Script, errs)
		} else if found, errs := s.Run(t.Context(), sample(), nil); errs != nil || found[0].Message != "True" {
			t.Errorf("%s: got %+v, %v", example.Script, found, errs)
		}
	}
}

func TestHostExamples(t *testing.T) {
	text := ""
	for i, name := range slices.Concat(script.Names(), script.ModuleNames(), script.TestNames()) {
		if name.Example != "" {
			text += fmt.Sprintf("def test_%d():\n    _ = %s\n", i, name.Example)
		}
	}
	results, errs := script.RunTests(t.Context(), script.Host{Lib: builtins.Standard()}, fstest.MapFS{"a_test.star": {Data: []byte(text)}}, "a_test.star", "a_test.star",
		script.TestOptions{Read: func(string) ([]*native.Dump, error) { return []*native.Dump{sample()}, nil }})
	if errs != nil {
		t.Fatal(errors.Join(errs...))
	}
	for _, r := range results {
		if r.Failure != "" {
			t.Error(r.Failure)
		}
	}
}
