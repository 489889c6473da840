package read_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/read"
)

const (
	javaTrace = "java.lang.IllegalStateException: closed\n\tat shop.Cart.add(Cart.java:10)\n\tat shop.Api.post(Api.java:11)\n" +
		"Caused by: java.io.IOException: gone\n\tat shop.Disk.write(Disk.java:3)\n\t... 1 more\n"
	dotnetTrace = "System.InvalidOperationException: closed\n ---> System.IO.IOException: gone\n   at Shop.Disk.Write() in /src/Disk.cs:line 3\n" +
		"   --- End of inner exception stack trace ---\n   at Shop.Cart.Add() in /src/Cart.cs:line 10\n"
)

func indented(t *testing.T, compact string) string {
	t.Helper()
	out, err := json.MarshalIndent(json.RawMessage(compact), "", "  ")
	must(t, err)
	return string(out) + "\n"
}

func recordPerLine(format string) func(string) string {
	return eachLine(func(n int, line string) string {
		return strings.NewReplacer("LINE_END", jsonString(line+"\n"), "LINE", jsonString(line), "NN", fmt.Sprint(10+n)).Replace(format)
	})
}

func listed(records string) string {
	return "[" + strings.ReplaceAll(strings.TrimSpace(records), "\n", ",") + "]"
}

func readPiped(t *testing.T, o read.Options, stdin io.Reader) *outcome {
	t.Helper()
	o.Stdin = stdin
	return readFiles(t, o, "-")
}

func wantWalks(t *testing.T, name, input, plain string) {
	t.Helper()
	want := readBytes(t, []byte(plain)).dumps
	for _, got := range []*outcome{readBytes(t, []byte(input)), readPiped(t, read.Options{}, iotest.OneByteReader(strings.NewReader(input)))} {
		if len(got.dumps) != len(want) || len(want) == 0 || got.errs != nil || got.files[0].UnreadStacks > 0 {
			t.Errorf("%s: %v, want %d dumps, from\n%.2000s", name, got.events, len(want), input)
			return
		}
		for i, d := range got.dumps {
			if !reflect.DeepEqual(d.Walks, want[i].Walks) {
				t.Errorf("%s:\n got %+v\nwant %+v", name, d.Walks, want[i].Walks)
			}
		}
	}
}

func TestJSONAroundATrace(t *testing.T) {
	docker := recordPerLine(`{"log":LINE_END,"stream":"stdout","time":"2026-11-01T10:00:00Z"}`)
	cloudWatch := recordPerLine(`{"timestamp":17410830720NN,"message":LINE,"logStreamName":"a"}`)
	for _, trace := range []string{javaTrace, dotnetTrace} {
		logstash := `{"level":"ERROR","message":"order failed","stack_trace":` + jsonString(trace) + "}"
		for name, input := range map[string]string{
			"Logstash":              logstash,
			"in the message":        `{"msg":` + jsonString("order failed\n"+trace) + "}",
			"in both":               `{"message":` + jsonString(trace) + `,"error":{"stack_trace":` + jsonString(trace) + "}}",
			"as a list of lines":    `{"message":"x","error.stack_trace":` + listed(recordPerLine("LINE")(trace)) + "}",
			"after a prefix":        "2026-11-01T10:00:00Z stdout F " + logstash,
			"indented, among text":  "starting {\n" + indented(t, logstash) + "done\n",
			"wrapped anywhere":      `{"mdc":{},` + "\n" + logstash[1:],
			"in a list":             `[{"message":"up"},` + logstash + "]",
			"in a string":           `{"payload":` + jsonString(`{"inner":`+jsonString(logstash)+"}") + "}",
			"CloudWatch":            cloudWatch(trace),
			"CloudWatch's answer":   indented(t, `{"events":`+listed(cloudWatch(trace))+`,"nextToken":"f/1"}`),
			"journald":              recordPerLine(`{"__REALTIME_TIMESTAMP":"17410830720000NN","PRIORITY":"6","MESSAGE":LINE}`)(trace),
			"Loki, newest first":    `{"data":{"result":[{"values":` + listed(reversed(recordPerLine(`["17410830720000000NN",LINE]`)(trace))) + "}]}}",
			"OpenTelemetry":         `{"logRecords":` + listed(recordPerLine(`{"body":{"stringValue":LINE}}`)(trace)) + "}",
			"Docker":                docker(trace),
			"Docker after a prefix": constant("shop-1  | ")(docker(trace)),
			"three containers":      cloudWatch(docker(indented(t, logstash))),
			"cut up by Kubernetes":  "2026-11-01T10:00:00Z stdout P " + logstash[:20] + "\n2026-11-01T10:00:00Z stdout P " + logstash[20:140] + "\n2026-11-01T10:00:00Z stdout F " + logstash[140:],
			"cut up by Docker":      inDockerChunks(`{"pad":"` + strings.Repeat("x", 17000) + `",` + logstash[1:]),
		} {
			wantWalks(t, name, input, trace)
		}
	}
}

func TestAnyTextForLineEnds(t *testing.T) {
	for _, trace := range []string{javaTrace, strings.Replace(dotnetTrace, "line 3\n", "line 3\n   at Shop.Disk.Save()\n", 1)} {
		for _, lineEnd := range []string{"%0A", "%0D%0A", "|n", "|", "<br/>", "\u2028", `\r`} {
			wantWalks(t, lineEnd, "10:00:00 ERROR failed "+strings.ReplaceAll(trace, "\n", lineEnd), trace)
		}
	}
}

func reversed(text string) (out string) {
	for line := range strings.Lines(text) {
		out = line + out
	}
	return out
}

func inDockerChunks(line string) string {
	const chunk = 16 << 10
	return `{"log":` + jsonString(line[:chunk]) + `,"stream":"stdout"}` + "\n" + `{"log":` + jsonString(line[chunk:]+"\n") + `,"stream":"stdout"}`
}

func TestFramesAsObjects(t *testing.T) {
	frames := func(format string) *strings.Replacer {
		frame := func(class, method string, line int) string {
			return fmt.Sprintf(format, "shop."+class, method, class+".java", line)
		}
		return strings.NewReplacer("ADD", frame("Cart", "add", 10), "POST", frame("Api", "post", 11), "WRITE", frame("Disk", "write", 3),
			"OUTER", `"java.lang.IllegalStateException"`, "INNER", `"java.io.IOException"`)
	}
	for name, input := range map[string]string{
		"Log4j": frames(`{"class":%q,"method":%q,"file":%q,"line":%d}`).Replace(
			`{"level":"ERROR","message":"x","thrown":{"name":OUTER,"message":"closed","commonElementCount":0,"extendedStackTrace":[ADD,POST],
			"cause":{"name":INNER,"message":"gone","commonElementCount":1,"extendedStackTrace":[WRITE]}}}`),
		"Logback": frames(`{"className":%q,"methodName":%q,"fileName":%q,"lineNumber":%d}`).Replace(
			`{"message":"x","throwable":{"className":OUTER,"message":"closed","stepArray":[ADD,POST],
			"cause":{"className":INNER,"message":"gone","stepArray":[WRITE],"commonFramesCount":1}}}`),
		"Quarkus": frames(`{"class":%q,"method":%q,"file":%q,"line":%d}`).Replace(
			`{"level":"ERROR","message":"x","exception":{"refId":1,"exceptionType":OUTER,"message":"closed","frames":[ADD,POST],
			"causedBy":{"exception":{"refId":2,"exceptionType":INNER,"message":"gone","frames":[WRITE,POST]}}}}`),
		"Lambda": frames(`"%s.%s(%s:%d)"`).Replace(
			`{"errorMessage":"closed","errorType":OUTER,"stackTrace":[ADD,POST],"cause":{"errorMessage":"gone","errorType":INNER,"stackTrace":[WRITE,POST]}}`),
	} {
		wantWalks(t, name, strings.ReplaceAll(input, "\n", ""), javaTrace)
		wantWalks(t, name+", indented", indented(t, input), javaTrace)
	}
	wantWalks(t, "Json.NET", `{"ClassName":"System.InvalidOperationException","Message":"closed","StackTraceString":"   at Shop.Cart.Add() in /src/Cart.cs:line 10",`+
		`"InnerException":{"ClassName":"System.IO.IOException","Message":"gone","StackTraceString":"   at Shop.Disk.Write() in /src/Disk.cs:line 3"}}`, dotnetTrace)
	const flat = "System.IO.IOException: gone\n   at Shop.Disk.Write() in /src/Disk.cs:line 3\n"
	wantWalks(t, "Application Insights", `{"exceptions":[{"typeName":"System.IO.IOException","message":"gone",`+
		`"parsedStack":[{"level":0,"method":"Shop.Disk.Write","assembly":"Shop","fileName":"/src/Disk.cs","line":3}]}]}`, flat)
	wantWalks(t, "Serilog's details below the trace", flat+` {"ExceptionDetail":{"Type":"System.IO.IOException","Message":"gone",`+
		`"StackTrace":"   at Shop.Disk.Write() in /src/Disk.cs:line 3"}}`, flat)
	cause := javaTrace[strings.Index(javaTrace, "java.io"):strings.Index(javaTrace, "\t...")]
	wantWalks(t, "the cause printed twice", `{"thrown":{"cause":{"extendedStackTrace":`+jsonString(cause)+`},"extendedStackTrace":`+jsonString(javaTrace)+"}}", javaTrace)
}

func TestJSONInAnExceptionsMessageStays(t *testing.T) {
	const body = `{"timestamp":"2026-11-01T10:00:00Z","status":500,"message":"boom"}`
	for _, message := range []string{"500: " + body, "got\n" + body, strings.TrimSpace("got " + indented(t, body))} {
		got := readBytes(t, []byte("shop.HttpException: "+message+"\n\tat shop.Api.get(Api.java:1)\n"))
		if len(got.dumps) != 1 || got.dumps[0].Walks[0].Exception.Message != message {
			t.Errorf("%q gives %+v", message, got.dumps)
		}
	}
}

// A list that is far larger than a block is read record by record, each with its own line.
func TestLargeListOfRecords(t *testing.T) {
	const records = 6000
	record := `{"level":"ERROR","message":"x","exception":` + jsonString(javaTrace) + "}"
	got := readBytes(t, []byte(indented(t, `{"hits":[`+strings.Repeat(record+",", records-1)+record+"]}")))
	if len(got.dumps) != records {
		t.Fatalf("%d dumps, want %d", len(got.dumps), records)
	}
	for i, d := range got.dumps {
		if d.Line != 3+5*i || d.Log.Level != "ERROR" {
			t.Fatalf("dump %d is on line %d, with %+v", i, d.Line, d.Log)
		}
	}
}

func TestLogContext(t *testing.T) {
	java, dotnet := "\n"+javaTrace, "\n"+dotnetTrace
	with := func(keys string) string { return "{" + keys + ":" + jsonString(javaTrace) + "}" }
	for input, want := range map[string]string{
		"10:00:00.123 [http-1] ERROR com.acme.Api -- order failed" + java:                      "|ERROR|com.acme.Api|http-1|order failed|map[time:10:00:00.123]",
		"2026-11-01 10:00:00,123 WARN  [http-1] Api:42 - order failed\nfor cart 7" + java:      "2026-11-01T10:00:00.123|WARN|Api|http-1|order failed\nfor cart 7|map[]",
		"17 [main] FATAL com.acme.Api  - order failed" + java:                                  "|FATAL|com.acme.Api|main|order failed|map[]",
		"2026-11-01 10:00:00 ERROR [shop,a1,b2] 7 --- [  main] c.a.C : no" + java:              "2026-11-01T10:00:00|ERROR|c.a.C|main|no|map[]",
		"2026-11-01T10:00:00+01:00 ERROR 7 --- [shop] [  exec-1] c.a.C.[.[/].[x]  : no" + java: "2026-11-01T10:00:00+01:00|ERROR|c.a.C.[.[/].[x]|exec-1|no|map[]",
		"Nov 01, 2026 1:00:00\u202fPM com.acme.Api post\nSEVERE: order failed" + java:          "2026-11-01T13:00:00|ERROR|com.acme.Api||order failed|map[]",
		"01-Nov-2026 10:00:00.123 SEVERE [main] com.acme.Api.post order failed" + java:         "2026-11-01T10:00:00.123|ERROR|com.acme.Api.post|main|order failed|map[]",
		"2026-11-01 10:00:00,1 ERROR [com.acme.Api] (task-1) failed: " + javaTrace:             "2026-11-01T10:00:00.1|ERROR|com.acme.Api|task-1|failed:|map[]",
		"[10:00:00] [Server thread/WARN]: order failed" + java:                                 "|WARN||Server thread|order failed|map[time:10:00:00]",
		"[10:00:00 ERR] Order - failed" + dotnet:                                               "|ERROR|||Order - failed|map[time:10:00:00]",
		"2026-11-01 10:00:00.000 +01:00 [FTL] order failed" + dotnet:                           "2026-11-01T10:00:00.000+01:00|FATAL|||order failed|map[]",
		"2026-11-01 10:00:00.0001|ERROR|Shop.Api|order failed" + dotnet:                        "2026-11-01T10:00:00.0001|ERROR|Shop.Api||order failed|map[]",
		"fail: Shop.Api[17]\n" + constant("      ")("=> Id:7\norder failed"+dotnet):            "|ERROR|Shop.Api||order failed|map[]",
		constant("2026-11-01T10:00:00Z ")("09:00:00 [main] ERROR Api - no" + java):             "2026-11-01T10:00:00Z|ERROR|Api|main|no|map[]",
		"10:00:00 INFO Api - up\nanother program's line" + java:                                "|||||map[]",
		"10:00:00 ERROR Api - no\nException in thread \"main\" " + javaTrace:                   "|||||map[]",
		"it says ERROR here" + java:                                                            "|||||map[]",

		with(`"@timestamp":"2026-11-01T10:00:00Z","level":"WARN","thread_name":"t","logger_name":"Api","message":"no","mdc":{"id":7},"stack_trace"`):        "2026-11-01T10:00:00Z|WARN|Api|t|no|map[mdc.id:7]",
		with(`"@timestamp":"2026-11-01T10:00:00Z","log.level":"error","log":{"logger":"Api"},"process.thread.name":"t","message":"no","error.stack_trace"`): "2026-11-01T10:00:00Z|ERROR|Api|t|no|map[]",
		with(`"@t":"2026-11-01T10:00:00Z","@mt":"no {Id}","@l":"Fatal","SourceContext":"Api","Id":7,"@x"`):                                                  "2026-11-01T10:00:00Z|FATAL|Api||no {Id}|map[Id:7]",
		with(`"timeMillis":1793527200500,"Level":"Warning","RenderedMessage":"no","Properties":{"SourceContext":"Api"},"Exception"`):                        "2026-11-01T10:00:00.5Z|WARN|Api||no|map[]",
		recordPerLine(`{"log":LINE_END,"stream":"stdout","time":"2026-11-01T10:00:00Z"}`)("10:00:00 [t] ERROR Api - no" + java):                             "2026-11-01T10:00:00Z|ERROR|Api|t|no|map[stream:stdout]",
	} {
		dumps := readBytes(t, []byte(input)).dumps
		if len(dumps) != 1 {
			t.Errorf("%d dumps from %s", len(dumps), input)
			continue
		}
		log := dumps[0].Log
		if got := strings.Join([]string{dumps[0].Time, log.Level, log.Logger, log.Thread, log.Message, fmt.Sprint(log.Fields)}, "|"); got != want {
			t.Errorf("%.90q\n got %q\nwant %q", input, got, want)
		}
	}
}

func TestLinesBefore(t *testing.T) {
	dumps := readBytes(t, []byte("1\n2\n3\n\n4\n5\n6\nERROR first\n"+javaTrace+"7\nERROR second\n"+javaTrace)).dumps
	if len(dumps) != 2 || fmt.Sprint(dumps[0].Log.Before, dumps[1].Log.Before) != "[2 3 4 5 6] [7]" {
		t.Errorf("got %+v", dumps)
	}
}

func TestStacksThatGiveNoDump(t *testing.T) {
	const frame = "\tat shop.Cart.add(Cart.java:10)\n"
	for input, want := range map[string]string{
		"up\n" + frame + frame: ":2: this looks like a stack, but gave no dump",
		"[1] NEW error, 1 sighting  v1:00\n  " + frame + "  " + frame:    "",
		"look at shop.Cart.add(item) first\nand then at the rest\n":      "",
		strings.Repeat("10:00:00 INFO shop.Cart.add(Cart.java:10)\n", 5): "",
		strings.Repeat("    at Object.run (/app/index.js:1:2)\n", 5):     "",
	} {
		if got := readBytes(t, []byte(input)).files[0].Warning(); !strings.HasSuffix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func TestLineFormats(t *testing.T) {
	const record = "!! worker 7 stopped\n  #0 add\n  #1 post\n"
	for _, start := range []string{`!! worker \d+ stopped`, `^!! worker`, `stopped$`, `(?i)STOPPED`} {
		o := read.Options{LineFormats: []read.LineFormat{{
			Start: regexp.MustCompile(start), More: regexp.MustCompile(`^\s+#\d`),
			Read: func(lines []string) ([]*native.Dump, error) {
				return []*native.Dump{{Message: strings.Join(lines, "\n") + "\n"}, {}}, errors.New("odd")
			},
		}}}
		for _, prefix := range []string{"", "10:00:01 ", "[2026-11-01T10:00:00Z] ", "10:00:01 ERROR [t-1] shop.Api - ", "shop-1  | "} {
			got := readPiped(t, o, strings.NewReader(constant(prefix)("up\n"+record+"down\n"+record)))
			if len(got.dumps) != 4 || got.dumps[0].Message != record || got.dumps[2].Line != 6 || got.dumps[0].Format != native.FormatScript || got.errs[0] != "-:2: odd" {
				t.Errorf("%s after %q: %v, %+v", start, prefix, got.events, got.dumps[:min(1, len(got.dumps))])
			}
		}
	}
}

func TestExclude(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("logs/old", 0o755))
	files := []string{
		write(t, "logs/a.log", []byte(javaTrace)), write(t, "logs/old/b.log", []byte(javaTrace)),
		write(t, "logs/c.zip", zipped(0, member{"d.txt", []byte(javaTrace)}, member{"old/e.log", []byte(javaTrace)})),
	}
	here, err := os.Getwd()
	must(t, err)
	for glob, want := range map[string]string{
		"**/old/**": "a.log d.txt", "old": "a.log d.txt", "*.log": "d.txt", "./logs/*.zip": "a.log b.log", "c.zip!d.txt": "a.log b.log e.log",
		filepath.Join(here, "logs", "old"): "a.log d.txt e.log", filepath.Base(here): "a.log b.log d.txt e.log",
	} {
		var got []string
		for _, d := range readFiles(t, read.Options{Exclude: []string{glob}}, files...).dumps {
			got = append(got, d.Source[len(d.Source)-len("a.log"):])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("without %s: %v, want %s", glob, got, want)
		}
	}
	if _, err := read.New(read.Options{Exclude: []string{"[a"}}); err == nil {
		t.Error("a broken glob was accepted")
	}
}

func TestEncoding(t *testing.T) {
	for name, c := range map[string]struct{ message, lineEnd string }{"Shift_JIS": {"表示できません", "\n"}, "ibm1047": {"geöffnet", "\u0085"}} {
		encoding, err := ianaindex.IANA.Encoding(name)
		must(t, err)
		data, err := encoding.NewEncoder().String(strings.NewReplacer("closed", c.message, "\n", c.lineEnd).Replace(javaTrace))
		must(t, err)
		got := readFiles(t, read.Options{Encoding: name}, write(t, filepath.Join(t.TempDir(), "a.gz"), gzipped([]byte(data))))
		if len(got.dumps) != 1 || got.dumps[0].Walks[0].Exception.Message != c.message {
			t.Errorf("%s: %v %+v", name, got.events, got.dumps)
		}
	}
	if _, err := read.New(read.Options{Encoding: "Klingon"}); err == nil {
		t.Error("an unknown encoding was accepted")
	}
}

func TestAFileThatShrinksIsAnError(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "a.log"), []byte(strings.Repeat(javaTrace, 10000)))
	var got outcome
	h := got.handler()
	h.Dump = func(*native.Dump) func() error { return func() error { return os.Truncate(path, 0) } }
	must(t, newReader(t, read.Options{Jobs: 1}).Each(t.Context(), []string{path}, h))
	if len(got.errs) != 1 || !strings.Contains(got.errs[0], "shrank") {
		t.Errorf("errors: %v", got.errs)
	}
}

func FuzzJSONLog(f *testing.F) {
	f.Add(`{"level":"ERROR","message":"x","stack_trace":` + jsonString(javaTrace) + "}")
	f.Add("x {\n \"a\": [{\"log\":\"{\\\"msg\\\":\\\"y\\\"}\\n\"},\n[\"1741083072000000000\",\"z\"]]\n} tail\n")
	f.Add(`[{"errorType":"A.B","stackTrace":["at C.D()"],"cause":{"name":"a.B","frames":[{"class":"a","method":"b"}]}}]`)
	f.Add("01-Nov-2026 10:00:00.123 +0100 SEVERE 1 --- [a] (b) c.D : e\n" + javaTrace)
	f.Fuzz(func(t *testing.T, input string) {
		for _, err := range readPiped(t, read.Options{Jobs: 1}, strings.NewReader(input)).errs {
			if strings.Contains(err, "internal error") {
				t.Fatal(err)
			}
		}
	})
}

func TestProgressAddsUpToTheFiles(t *testing.T) {
	log := []byte(strings.Repeat(javaTrace, 5000))
	var files []string
	var want, got, calls atomic.Int64
	for name, data := range map[string][]byte{"a.log": log, "b.zip": zipped(0, member{"b", log}), "c.bin": bytes.Repeat([]byte{1}, 1<<20), "d.old": log} {
		files = append(files, write(t, filepath.Join(t.TempDir(), name), data))
		want.Add(int64(len(data)))
	}
	must(t, newReader(t, read.Options{Exclude: []string{"*.old"}}).Each(t.Context(), files, read.Handler{Bytes: func(n int64) {
		got.Add(n)
		calls.Add(1)
	}}))
	if got.Load() != want.Load() || calls.Load() < 10 {
		t.Errorf("%d bytes in %d calls, want %d in many", got.Load(), calls.Load(), want.Load())
	}
}

// The second time, a trace's lines are known, and take a short cut.
func TestATraceReadsAlikeTheSecondTime(t *testing.T) {
	const frames = "\tat shop.A.a(A.java:1) ~[shop.jar:1]\n\tat shop.B.b(Native Method)\n\tat shop.Main.main(Main.java:1)\n"
	for _, trace := range []string{
		javaTrace,
		"shop.XException: x\n" + frames + "more\n" + frames,
		"shop.XException: x\n" + frames + "\tSuppressed: shop.YException\n\t" + frames + "\t... 2 more\n" + frames,
		"java.lang.AssertionError: got \"shop.XException: x\n" + frames + "\"\n" + frames,
		"java.lang.StackOverflowError\n" + strings.Repeat("\tat shop.A.a(A.java:1)\n", 3000),
	} {
		once := readBytes(t, []byte(trace)).dumps
		twice := readBytes(t, []byte("shop.ZException\n"+frames+trace)).dumps[1:]
		if !slices.EqualFunc(once, twice, func(a, b *native.Dump) bool { return reflect.DeepEqual(a.Walks, b.Walks) }) {
			t.Errorf("%.200q reads otherwise after its frames have been seen", trace)
		}
	}
}
