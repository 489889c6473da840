package jsonl

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/native"
)

// fill gives every field of the model a value of its own.
func fill(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), next)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), next)
		fill(v.Index(1), next)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"b": "\n", "a": "é"}))
	case reflect.String:
		v.SetString(fmt.Sprintf("text \"%d\"", *next))
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(*next))
	case reflect.Uint8, reflect.Uint64:
		v.SetUint(2)
	case reflect.Float64:
		v.SetFloat(1.5)
	case reflect.Bool:
		v.SetBool(true)
	default:
		panic(v.Type())
	}
}

func fullDump() *native.Dump {
	var d native.Dump
	fill(reflect.ValueOf(&d).Elem(), new(int))
	d.Schema, d.Format, d.Runtime, d.Event, d.Symptom = 1, native.FormatSOS, native.RuntimeDotnet, native.EventOOM, native.SymptomFailFast
	for i := range d.Walks {
		d.Walks[i].ResultSource = native.SourceWalked
	}
	return &d
}

// A field that is added to the model fails here unless both decoders know it.
func TestEveryFieldOfTheModel(t *testing.T) {
	d := fullDump()
	line := Append(nil, d)
	byTags, err := json.Marshal(d, json.Deterministic(true))
	if err != nil || !bytes.Equal(line, byTags) {
		t.Fatalf("Append gives\n%s\nand the struct tags\n%s %v", line, byTags, err)
	}
	if r, ok := decodeQuickly(line, 0); !ok || !reflect.DeepEqual(&r.dump, d) {
		t.Errorf("the quick decoder gives %v, %+v", ok, r.dump)
	}
	if r, err := decodeGenerally(line); err != nil || !reflect.DeepEqual(&r.dump, d) {
		t.Errorf("the general decoder gives %v, %+v", err, r)
	}
}

func TestAppendTakesAnyValue(t *testing.T) {
	d := &native.Dump{Attrs: map[string]string{"\xfe": "", "\xff": ""}, Walks: []native.Walk{{CPUMillis: math.NaN(), Result: 1, Frames: []native.Frame{{Type: 99}}}}}
	if line := string(Append(nil, d)); !strings.HasSuffix(line, `[{"result":"StackWalkResult(1)","frames":[{"kind":"managed","type":"CLRDataDetailedFrameType(99)"}]}]}`) {
		t.Errorf("got %s", line)
	}
}

var accepted = map[string]string{
	`{"frames":[]}`:     `{"result":"NONE"}`,
	`{"walks":[]}`:      `{"result":"NONE"}`,
	`{"result_code":3}`: `{"result":"FRAME_NOT_FOUND"}`,
	`{"result":"j9_stackwalk_rc_stack_corrupt","result_code":5,"signature":"x","fingerprint":"y"}`: `{"result":"STACK_CORRUPT"}`,
	` { "thread" : "caf` + "\xe9" + `", "result": null, "cpu_ms": 1e2 } `:                          `{"thread":"café","cpu_ms":100,"result":"NONE"}`,
	`{"frames":[{"function":"a.B.c","pc":0.0,"line":-1,"type":15}]}`:                               `{"result":"NONE","frames":[{"function":"a.B.c","class":"a.B","method":"c","pc":0,"kind":"managed","type":"FINALLY"}]}`,
	`{"frames":[{"function":"A..ctor"},{"class":"A","method":"b"},{"function":"f.o","kind":"NATIVE"}]}`: `{"result":"NONE","frames":[` +
		`{"function":"A..ctor","class":"A","method":".ctor","kind":"managed"},{"function":"A.b","class":"A","method":"b","kind":"managed"},{"function":"f.o","kind":"native"}]}`,
	`{"frames":[{"pc":2,"debug_info":"1900000004000a0000000000e000003075e10100ffdf"}]}`: `{"result":"NONE","frames":[{"line":21807,"pc":2,"kind":"managed"}]}`,
}

func TestSpellings(t *testing.T) {
	for input, walk := range accepted {
		d, err := Decode([]byte(input))
		if err != nil {
			t.Errorf("%s: %v", input, err)
		} else if got := string(Append(nil, d)); got != `{"schema":1,"format":"jsonl","walks":[`+walk+`]}` {
			t.Errorf("%s gives %s", input, got)
		}
	}
}

func TestEscapes(t *testing.T) {
	for escaped, want := range map[string]string{
		`\"\\\/\b\f\n\r\t`: "\"\\/\b\f\n\r\t",
		`\\`:               `\`,
		`\u0000\u00e9é`:    "\x00éé",
		`\ud83d\ude00`:     "\U0001F600",
		`\ud83d!`:          "\ufffd!",
	} {
		// Strings are scanned eight bytes at a time, so each place in a word is tried.
		for n := range 18 {
			lead := strings.Repeat("x", n)
			d, err := Decode([]byte(`{"thread":"` + lead + escaped + `","state":"runnable"}`))
			if err != nil || d.Walks[0].Thread != lead+want || d.Walks[0].State != "runnable" {
				t.Errorf("%s%s gives %+v, %v", lead, escaped, d, err)
			}
		}
	}
	for _, bad := range []string{`\x41`, `\u12`, `\`, "\t"} {
		if _, err := Decode([]byte(`{"thread":"` + bad + `","state":"runnable"}`)); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestCountItems(t *testing.T) {
	for record, want := range map[string]int{
		`{"a":1,"b":{"c":2,"d":{ }}}`:        0,
		`{"a":",,{:\",\\"}`:                  0,
		`{"a":[{},null,{ "b":1,"c":2},"d"]}`: 3,
	} {
		if got := countItems([]byte(record)); got != want {
			t.Errorf("%s has %d items, want %d", record, got, want)
		}
	}
}

func TestVMStateIsDecoded(t *testing.T) {
	d, err := Decode([]byte(`{"vm_state":"0x514FF"}`))
	if err != nil || d.VMState != "0x000514ff" || d.VMComponent == "" {
		t.Errorf("got %+v, %v", d, err)
	}
}

var refused = map[string]string{
	`{"result":3}`:                             `result: 3 is ambiguous`,
	`{"result":"CORRUPT"}`:                     `"CORRUPT" is no StackWalkResult`,
	`{"result_code":1}`:                        `result_code: no StackWalkResult has the code 1`,
	`{"result":"NONE","result_code":5}`:        `result is NONE, but result_code 5 is STACK_CORRUPT`,
	`{"frmes":[]}`:                             `unknown key "frmes"; the keys here are arch,`,
	`{"frames":[{},{"func":"f"}]}`:             `frames[1]: unknown key "func"; the keys here are address,`,
	`{"frames":[{"type":16}]}`:                 `frames[0]: type: no CLRDataDetailedFrameType has the code 16`,
	`{"frames":[{"line":"7"}]}`:                `frames[0]: line: expected a whole number`,
	`{"frames":[{"line":1.5}]}`:                `frames[0]: line: expected a whole number`,
	`{"frames":[{"address":7}]}`:               `frames[0]: address: expected a string`,
	`{"frames":["a.B.c"]}`:                     `frames[0]: expected an object with the keys`,
	`{"frames":[{"repeat":-1}]}`:               `frames[0]: repeat: -1 is not`,
	`{"frames":[{"pc":1,"debug_info":"zz"}]}`:  `frames[0]: debug_info: write`,
	`{"thread":"a","thread":"b"}`:              `the key "thread" occurs twice`,
	`{"thread":"a"`:                            `it ends before the record does`,
	`{"thread":"a"} x`:                         `invalid JSON at byte 16`,
	`{"schema":2,"stacks":[]}`:                 `schema 2`,
	`{"schema":2}`:                             `upgrade triage`,
	`{"event":"crashed"}`:                      `"crashed" is no event; write one of crash,`,
	`{"walks":[],"thread":"a"}`:                `both "walks" and keys of a walk`,
	`Killed`:                                   `found "Killed"`,
	`{"result":` + strings.Repeat("[", 20_000): `exceeded max depth`,
}

func TestMistakes(t *testing.T) {
	for input, want := range refused {
		if _, err := Decode([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %.200v, want %s", input, err, want)
		}
	}
}

func TestSniff(t *testing.T) {
	const walk = `{"thread":"a","frames":[]}` + "\n"
	for input, want := range map[string]Layout{
		walk:                        OnePerLine,
		"\ufeff\n" + walk:           OnePerLine,
		"oops\n" + walk:             OnePerLine,
		`{"thr` + "\n" + walk:       OnePerLine,
		`{"frames":[` + "\n" + walk: OnePerLine,
		`{"result":3}`:              OnePerLine,
		`{"thread":"a","frmes":[{"function":"f"}]}`:          OnePerLine,
		`{"thread":"a","reslt":"NONE","frames":[]}`:          OnePerLine,
		`{"host":"h","pod":"p","frames":[{"function":"f"}]}`: OnePerLine,
		"[" + walk + "]": Spread,
		"{\n \"thread\": \"a\",\n \"frames\": []\n}":             Spread,
		"{\"frames\": [\n{\"function\":\"f\"}\n]}":               Spread,
		`{"level":"INFO","thread":"main","message":"hello"}`:     NoRecords,
		`{"thread":"main","message":"hello"}`:                    NoRecords,
		`{"name":"clip","fps":30,"frames":[1,2]}`:                NoRecords,
		`{"threads":[{"threadName":"main","stackTrace":[]}]}`:    NoRecords,
		"[INFO] building\n[INFO] testing\n[INFO] still\n" + walk: NoRecords,
		"": NoRecords,

		`{"event":"crash","message":"boom"}`:               OnePerLine,
		`{"schema":1,"message":"boom"}`:                    OnePerLine,
		`{"format":"hs_err","truncated":true}`:             OnePerLine,
		`{"exception":{"type":"E"}}`:                       OnePerLine,
		`{"failing":true}`:                                 OnePerLine,
		`{"frames":null}`:                                  OnePerLine,
		`{"frames":[}` + "\nKilled\n" + walk:               OnePerLine,
		`{"frames":[` + "\n" + `{"frames":[` + "\n" + walk: OnePerLine,
		`{"event":"login","message":"hello"}`:              NoRecords,
		`{"event":"crash","level":"error"}`:                NoRecords,
		`{"frames":24}`:                                    NoRecords,
		`{}`:                                               NoRecords,
	} {
		if got := Sniff([]byte(input)); got != want {
			t.Errorf("Sniff(%q) = %d, want %d", input, got, want)
		}
	}
}

func TestSplitting(t *testing.T) {
	long := `{"thread":"long","reason":"` + strings.Repeat("x", 3*chunkSize) + `"}`
	for _, c := range []struct {
		split       func(io.Reader) iter.Seq2[Chunk, error]
		input, want string
	}{
		{Chunks, "\ufeff{\"thread\":\"a\"}\r\n\r\n{oops\n" + long + "\n{\"thread\":\"b\"}", "1:a 3:error 4:long 5:b"},
		{Chunks, "{\"thread\":\"a\"}\r{\"thread\":\"b\"}\r", "1:a 2:b"},
		{Documents, "\ufeff[\n{\"thread\":\"a\"},\n{\n\"result\":3\n},\n" + long + "]\n{\n\"thread\":\"b\"}", "2:a 4:error 6:long 7:b"},
		{Documents, "[{\"thread\":\"a\"},\n\n{\"thread\" \"b\"}]", "1:a 3:error"},
		{Documents, "[{\"thread\":\"a\"},\n", "1:a 2:error"},
	} {
		var got []string
		for chunk, err := range c.split(iotest.HalfReader(strings.NewReader(c.input))) {
			if err != nil {
				t.Fatal(err)
			}
			for r := range chunk.Decode {
				if r.Err != nil {
					got = append(got, fmt.Sprint(r.Line, ":error"))
				} else {
					got = append(got, fmt.Sprint(r.Line, ":", r.Dump.Walks[0].Thread))
				}
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%.50q: got %q, want %q", c.input, got, c.want)
		}
	}
}

func typicalWalk() []byte {
	var frames []string
	for i := range 40 {
		frames = append(frames, fmt.Sprintf(`{"kind":"managed","function":"java.util.concurrent.ThreadPoolExecutor.run%s","file":"ThreadPoolExecutor.java","line":%d,"pc":%d,"type":"UNRECOGNIZED"}`,
			strings.Repeat("x", i*7%13), i*73, i*9))
	}
	return []byte(`{"thread":"worker-1","result":"NONE","frames":[` + strings.Join(frames, ",") + `]}`)
}

// Whatever the quick decoder accepts, the general one must read alike, and the
// output must read back to itself.
func FuzzDecode(f *testing.F) {
	f.Add(Append(nil, fullDump()))
	f.Add([]byte(`{"frames":[{"kind":"managed","function":"a.b","file":"A.java","line":10,"pc":0,"type":"UNRECOGNIZED"}],"cpu_ms":0.5}`))
	for _, inputs := range []map[string]string{accepted, refused} {
		for input := range inputs {
			f.Add([]byte(input[:min(len(input), 200)]))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		Sniff(data)
		if quick, ok := decodeQuickly(data, 2); ok {
			general, err := decodeGenerally(data)
			if err != nil && checkSchema(quick.dump.Schema) == nil || err == nil && !reflect.DeepEqual(quick, general) {
				t.Fatalf("quick %+v, general %+v, %v", quick, general, err)
			}
		}
		d, err := Decode(data)
		if err != nil {
			return
		}
		line := Append(nil, d)
		again, err := Decode(line)
		if err != nil || !jsontext.Value(line).IsValid() || !bytes.Equal(Append(nil, again), line) {
			t.Fatalf("%s does not read back: %v", line, err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	line := typicalWalk()
	b.SetBytes(int64(len(line)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Decode(line); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	d, err := Decode(typicalWalk())
	if err != nil {
		b.Fatal(err)
	}
	var line []byte
	for b.Loop() {
		line = Append(line[:0], d)
	}
}
