package crashreport

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
	"github.com/triage/triage/native/internal/dotnet/symbols"
	"github.com/triage/triage/native/internal/text"
)

const mvid = "00112233445566778899aabbccddeeff"

func libc(name string) string {
	return fmt.Sprintf(`{"is_managed":"false","module_address":"0x7f00","native_address":"0x7f2a","unmanaged_name":%q,"native_module":"libc.so.6"}`, name)
}

func managed(name string, offset uint32) string {
	return fmt.Sprintf(`{"is_managed":"true","token":"0x6000001","il_offset":"%#x","method_name":"%s()","filename":"Shop.dll","guid":%q}`, offset, name, mvid)
}

const (
	coreclr  = `{"is_managed":"false","native_address":"0x9010","native_image_offset":"0x10","native_module":"libcoreclr.so"}`
	nameless = `{"is_managed":"true","token":"0x0","il_offset":"0x0"}`
)

func threadJSON(crashed bool, exception string, frames ...string) string {
	if exception != "" {
		exception = fmt.Sprintf(`"managed_exception_type":%q,"managed_exception_hresult":"0x80131509",`, exception)
	}
	return fmt.Sprintf(`{"is_managed":"true","crashed":"%t",%s"native_thread_id":"0x1a","ctx":{"IP":"0x1"},"stack_frames":[%s]}`,
		crashed, exception, strings.Join(frames, ","))
}

func crashed(exception string, frames ...string) string {
	return threadJSON(true, exception, append([]string{libc("wait4"), coreclr}, frames...)...)
}

// report is laid out as createdump does it.
func report(version, exceptionType string, threads ...string) string {
	if exceptionType != "" {
		exceptionType = fmt.Sprintf(`"ExceptionType":%q`, exceptionType)
	}
	var out bytes.Buffer
	if err := json.Indent(&out, fmt.Appendf(nil,
		`{"payload":{"protocol_version":"1.0.0","configuration":{"architecture":"arm64","version":"%s.0.1226.42308 @Commit: ab "},"process_name":"Shop.dll","threads":[%s]},"parameters":{%s}}`,
		version, strings.Join(threads, ","), exceptionType), "", " "); err != nil {
		panic(err)
	}
	return out.String() + "\n"
}

func readOne(t *testing.T, input string, index *symbols.Index) *native.Dump {
	t.Helper()
	dumps, errs := text.ReadAll([]byte(input), Format(index))
	if len(dumps) != 1 || len(errs) > 0 {
		t.Fatalf("%d dumps, errors %v, from\n%s", len(dumps), errs, input)
	}
	return dumps[0]
}

func TestEvents(t *testing.T) {
	const thrown, engine = "System.TimeoutException", "System.ExecutionEngineException"
	pay := managed("Shop.Cart.Pay", 5)
	for name, c := range map[string]struct{ input, want string }{
		"unhandled":              {report("10", "0x05000000", crashed(thrown, pay)), "exception unhandled Shop.Cart.Pay"},
		"FailFast in a catch":    {report("10", "0x05000000", crashed(thrown, nameless, managed("System.Environment.FailFast", 0), pay)), "crash fail-fast Shop.Cart.Pay"},
		"FailFast on .NET 8":     {report("8", "0x05000000", crashed(engine, pay)), "crash fail-fast Shop.Cart.Pay"},
		"the runtime's error":    {report("10", "0x05000000", crashed(engine, nameless, coreclr, pay)), "crash Shop.Cart.Pay"},
		"assertion":              {report("8", "0x05000000", crashed(engine, managed("System.Diagnostics.Debug.Fail", 0), pay)), "assertion Shop.Cart.Pay"},
		"overflow":               {report("10", "0x05000000", crashed("System.StackOverflowException", pay)), "crash stack-overflow Shop.Cart.Pay"},
		"access violation":       {report("10", "0x05000000", crashed("System.AccessViolationException", pay)), "crash SIGSEGV Shop.Cart.Pay"},
		"native fault":           {report("10", "0x20000000", crashed("", libc(""), libc("strlen"), nameless, pay)), "crash SIGSEGV libc.so.6 strlen"},
		"fault in a catch":       {report("10", "0x05000000", crashed(thrown, libc(""), libc("strlen"), nameless, pay)), "crash libc.so.6 strlen"},
		"division by zero":       {report("10", "0x05000000", crashed("System.DivideByZeroException", libc(""), pay)), "exception unhandled Shop.Cart.Pay"},
		"fault in its catch":     {report("10", "0x05000000", crashed("System.DivideByZeroException", libc(""), libc("strlen"), nameless, pay)), "crash libc.so.6 strlen"},
		"fault in the runtime":   {report("10", "0x60000000", crashed("", libc(""), coreclr, pay)), "crash SIGBUS libcoreclr.so ?libcoreclr.so"},
		"abort, no parameters":   {report("7", "", crashed("", libc(""), libc(""), libc("gsignal"), libc("abort"), nameless, pay)), "crash SIGABRT Shop.Cart.Pay"},
		"a process that lives":   {report("10", "", threadJSON(false, "", pay)), "snapshot Shop.Cart.Pay"},
		"single-file publishing": {strings.ReplaceAll(report("10", "0x05000000", crashed(thrown, pay)), "libcoreclr.so", "shop"), "exception unhandled Shop.Cart.Pay"},
	} {
		d := readOne(t, c.input, nil)
		top := dlltest.Sketch([]native.Frame{*d.Walks[0].Top()})
		if got := strings.Join(strings.Fields(fmt.Sprintln(d.Event, d.Symptom, d.Signal, d.Module, top)), " "); got != c.want || d.Truncated {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func sample() string {
	group := fmt.Sprintf(`{"repeated":"0x100","repeated_frames":[%s,%s]}`, managed("Shop.A+<Go>d__1.MoveNext", 1), managed("Shop.B.Größe", 2))
	return report("10", "0x05000000", threadJSON(false, "", libc("poll"), coreclr), crashed("System.StackOverflowException", group, managed("Shop.P.Main", symbols.Epilogue)))
}

func TestModel(t *testing.T) {
	d := readOne(t, sample(), nil)
	if got := fmt.Sprintln(d.Line, d.Runtime, d.Version, d.OS, d.Arch, d.Attrs["hresult"], d.Focus()); got != "1 dotnet 10.0.12 linux arm64 0x80131509 1\n" {
		t.Error(got)
	}
	w := d.Walks[1]
	if got := dlltest.Sketch(w.Frames); got != "(wait4) (?libcoreclr.so) Shop.A.Go×256 Shop.B.Größe×256 Shop.P.Main=PROCESS_START" {
		t.Error(got)
	}
	if w.Thread != "0x1a" || w.OSID != 26 || w.Frames[1].Offset != 16 || w.Frames[1].Address != 0x9010 || w.Frames[3].PC != 2 || w.Frames[4].HasPC {
		t.Errorf("%+v", w)
	}
}

func TestLayouts(t *testing.T) {
	var compact bytes.Buffer
	var tree map[string]any
	if json.Compact(&compact, []byte(sample())) != nil || json.Unmarshal([]byte(sample()), &tree) != nil {
		t.Fatal("the sample is not JSON")
	}
	sorted, _ := json.MarshalIndent(tree, "", "\t")
	sortedLine, _ := json.Marshal(tree)
	want := readOne(t, sample(), nil)
	for name, input := range map[string]string{
		"blanks before colons": strings.ReplaceAll(sample(), `": `, `" : `),
		"one line":             "INFO report " + compact.String(),
		"sorted keys":          string(sorted),
		"sorted on one line":   string(sortedLine),
		"escapes":              strings.ReplaceAll(sample(), "ö", `\u00f6`),
		"prefixed":             "12:00:01 [app] " + strings.ReplaceAll(sample(), "\n", "\r\n12:00:02 [app] "),
		"other lines":          strings.ReplaceAll(sample(), "{\n", "{\n[INFO] ping\n{\"level\":\"info\"}\n")[strings.Index(sample(), "{"):],
	} {
		got := readOne(t, input, nil)
		got.Line = want.Line
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
		}
	}
}

func TestReportOfManyBlocks(t *testing.T) {
	const depth = 3000
	big := report("10", "", crashed("A", slices.Repeat([]string{managed("Shop.Cart.Pay", 5)}, depth)...))
	dumps, _ := text.ReadAll([]byte(big+sample()), Format(nil))
	if len(dumps) != 2 || len(dumps[0].Walks[0].Frames) != depth+2 || dumps[0].Truncated || dumps[1].Line != strings.Count(big, "\n")+1 {
		t.Errorf("%d dumps", len(dumps))
	}
}

func TestUnescapedBackslash(t *testing.T) {
	d := readOne(t, strings.Replace(sample(), "Shop.B.", `Shop.B.IMap<K\,V>.`, 1), nil)
	if got := d.Walks[1].Frames[3].Function; got != "Shop.B.IMap.Größe" {
		t.Error(got)
	}
}

func TestOldSchemaHasOneFailingThread(t *testing.T) {
	input := report("6", "", threadJSON(true, "System.IO.IOException", libc("poll"), coreclr), crashed("System.TimeoutException", managed("Shop.Cart.Pay", 0)))
	d := readOne(t, strings.ReplaceAll(input, "stack_frames", "unmanaged_frames"), nil)
	if d.Walks[0].Failing || !d.Walks[1].Failing || len(d.Walks[1].Frames) != 3 || d.Event != native.EventException {
		t.Errorf("%+v", d)
	}
}

func TestCutShort(t *testing.T) {
	whole := sample()
	frames := 0
	for end := strings.Index(whole, "arm64") + len(`arm64"`); end < len(whole)-2; end++ {
		d := readOne(t, whole[:end], nil)
		count := 0
		for _, w := range d.Walks {
			count += len(w.Frames)
		}
		if !d.Truncated || len(d.Walks) == 0 || count < frames {
			t.Fatalf("cut at %d, after %d frames: %+v", end, frames, d)
		}
		frames = count
	}
	dumps, _ := text.ReadAll([]byte(whole[:len(whole)/2]+"\n"+whole), Format(nil))
	if frames != 7 || len(dumps) != 2 || !dumps[0].Truncated || dumps[1].Truncated {
		t.Errorf("%d frames; a cut report and a whole one gave %+v", frames, dumps)
	}
}

func TestBadNumber(t *testing.T) {
	before, after, _ := strings.Cut(sample(), `"il_offset": "0x2"`)
	d := readOne(t, before+`"il_offset": "0xZ"`+after, nil)
	if len(d.Problems) != 1 || !strings.HasPrefix(d.Problems[0], fmt.Sprintf("line %d: il_offset", 1+strings.Count(before, "\n"))) || d.Walks[1].Frames[3].HasPC {
		t.Errorf("%q", d.Problems)
	}
}

func TestOtherPayloads(t *testing.T) {
	for _, input := range []string{`{"payload":{"user":1}}`, "{\n\"payload\": {\n\"user\": 1\n}\n}", `{"payload":{"configuration":{"a":1}}}`, `"payload": 3`} {
		if dumps, errs := text.ReadAll([]byte(input), Format(nil)); len(dumps)+len(errs) > 0 {
			t.Errorf("%s was read", input)
		}
	}
}

func TestSymbols(t *testing.T) {
	index, err := symbols.Open([]string{dlltest.Module{Name: "Shop", MVID: mvid, Methods: []dlltest.Method{{
		Type: "Shop.Cart", Name: "Pay", File: "/src/Cart.cs",
		Code:    []dlltest.Op{{Line: 5, Call: "Charge"}, {Line: 7, Call: "FailFast"}, {Line: 8, Raw: []byte{0xdc}}},
		Clauses: []dlltest.Clause{{Flags: 2, TryEnd: 1, Handler: 1, HandlerEnd: 3}},
	}}}.Write(t)})
	if err != nil {
		t.Fatal(err)
	}
	// Only the IL shows that this is no unhandled exception.
	d := readOne(t, report("8", "0x05000000", crashed("System.TimeoutException", managed("Shop.Cart.Pay", 10), managed("Shop.Cart.Pay", symbols.NoMapping))), index)
	if got := dlltest.Sketch(d.Walks[0].Frames[2:]); got != "Shop.Cart.Pay:7=FINALLY (Shop.Cart.Pay)" || d.Symptom != native.SymptomFailFast {
		t.Errorf("%s, %s", got, d.Symptom)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(sample())
	f.Add(strings.Join(strings.Fields(report("8", "0x20000000", crashed("", libc(""), libc("abort"), nameless))), ""))
	index, _ := symbols.Open([]string{f.TempDir()})
	f.Fuzz(func(t *testing.T, input string) {
		dumps, _ := text.ReadAll([]byte(input), Format(index))
		for _, d := range dumps {
			if len(d.Walks) == 0 || d.Event == "" {
				t.Errorf("%+v", d)
			}
		}
	})
}
