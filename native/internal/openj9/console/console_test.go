package console

import (
	"reflect"
	"strings"
	"testing"

	"github.com/triage/triage/native/internal/openj9/j9test"
)

func TestJITAssertion(t *testing.T) {
	d := j9test.One(t, j9test.Fixture(t, "jit-assertion.txt"), Format())
	j9test.Has(t, d, `"os":"linux","arch":"amd64","pid":4242,"time":"2025-03-01T09:30:00","event":"assertion"`,
		`"message":"no callee for n12n [0x7f10]","assertion":"/src/omr/compiler/optimizer/Inliner.cpp:412: callee != NULL"`,
		`"signal":"SIGTRAP"`, `"vm_phase":"inlining","compiling":"com.example.Till.total"`, `"core_warning":"JVMPORT030W`,
		`"files":["/srv/my app/core.20250301.093000.4242.0001.dmp","/srv/my app/jitdump.20250301.093000.4242.0002.dmp"]`)
	j9test.Walks(t, d, "JIT Compilation Thread-001 failing: (raise) (TR::trap) TR_Inliner::perform libj9jit29.so")
}

func TestBadSlots(t *testing.T) {
	d := j9test.One(t, j9test.Fixture(t, "bad-slot.txt"), Format())
	j9test.Has(t, d, `"line":1,`, `"message":"Misaligned object","symptom":"bad-stack-slot"`, `"slot_value":"0x23"`, `"slot_reports":"2"`, `"tracepoint":"j9mm.479"`)
	j9test.Walks(t, d, "till 1 failing: com.example.Till.total/compiled", "till 2: com.example.Till.open")
}

const (
	crash = `Unhandled exception
Type=Bus error vmState=0x00040000
J9Generic_Signal_Number=00000028 Signal_Number=0000000a Error_Value=00000000 Signal_Code=00000002
Target=2_90_20250301_1 (Mac OS X 14.1)
----------- Stack Backtrace -----------
descend+0x1 (0x0000000000001001 [libtill.dylib+0x1])
descend+0x1 (0x0000000000001001 [libtill.dylib+0x1])
---------------------------------------
`
	invalid = "*** Invalid JIT return address 0000000000414140 in 0000000000006000\n" +
		"09:30:00.100 0xa00    j9vm.249    *   ** ASSERTION FAILED ** at /src/swalk.c:1635: ((0 ))\n"
	event = `JVMDUMP039I Processing dump event "gpf", detail "" at 2025/03/01 09:30:00 - please wait.` + "\n"
	oom   = `JVMDUMP055I Processing dump event "systhrow", detail "java/lang/OutOfMemoryError", exception "Java heap space" at 2025/03/01 09:30:00 - please wait.` + "\n"
	user  = `JVMDUMP039I Processing dump event "user", detail "" at 2025/03/01 09:30:00 - please wait.` + "\n"
	done  = `JVMDUMP013I Processed dump event "gpf", detail "".` + "\n"
)

func request(pidAndNumber string) string {
	return "JVMDUMP032I JVM requested Java dump using '/srv/javacore.20250301.093000." + pidAndNumber + ".txt' in response to an event\n"
}

func TestOneProcessIsOneDump(t *testing.T) {
	for name, c := range map[string]struct {
		input string
		dumps int
	}{
		"two threads crash in turn":      {crash + crash + event + event, 1},
		"a thread crashes during a dump": {crash + event + request("7.0001") + crash + event + request("7.0002"), 1},
		"another process crashes":        {crash + event + request("7.0001") + crash + event + request("8.0001"), 2},
		"a container restarts":           {strings.Repeat(crash+event+request("1.0001"), 2), 2},
		"after the closing line":         {strings.Repeat(crash+event+done, 2), 2},
		"two excerpts":                   {crash + crash, 2},
		"another build":                  {crash + strings.Replace(crash, "20250301", "20240101", 1) + event, 2},
		"threads assert together":        {invalid + event + invalid, 1},
		"then another process asserts":   {invalid + event + event + strings.Replace(invalid, "09:30", "10:30", 1), 2},
		"an assertion an hour later":     {invalid + event + strings.Replace(invalid, "09:30", "10:30", 1), 2},
		"memory runs out twice":          {oom + request("7.0001") + done + oom + request("7.0002") + done, 1},
		"and then it crashes":            {oom + request("7.0001") + done + crash + event, 2},
		"two signals":                    {user + request("7.0001") + done + user + request("7.0002") + done, 2},
		"a request is no failure":        {"JVMDUMP034I User requested Java dump using '/srv/j.txt' through an API\n", 0},
		"nor is a class load":            {strings.Replace(user, "user", "load", 1), 0},
		"titles of reports":              {"crash vmState=0x0005ffff\nInvalid JIT return address in test\nAssertion failed at main.c:3: x\n", 0},
	} {
		if got := len(j9test.Read(t, c.input, Format())); got != c.dumps {
			t.Errorf("%s: got %d dumps, want %d", name, got, c.dumps)
		}
	}
}

func TestDoubledLines(t *testing.T) {
	var doubled strings.Builder
	for line := range strings.Lines(crash) {
		doubled.WriteString(line + line)
	}
	d := j9test.One(t, doubled.String(), Format())
	j9test.Has(t, d, `"signal":"SIGBUS","signal_code":"BUS_ADRERR"`, `"reports":"2"`)
	j9test.Lacks(t, d, "truncated", "problems")
	j9test.Walks(t, d, " failing: descend descend")

	mixed := strings.Replace(doubled.String(), "descend", "other", 1)
	j9test.Has(t, j9test.One(t, mixed, Format()), "could not be told apart")
}

func TestExcerpts(t *testing.T) {
	for _, c := range []struct{ input, walk, has string }{
		{invalid, " failing STACK_CORRUPT:", `"symptom":"invalid-jit-return","assertion":"/src/swalk.c:1635: ((0 ))"`},
		{oom, " failing:", `"event":"oom","message":"java.lang.OutOfMemoryError: Java heap space"`},
		{user, ":", `"event":"snapshot"`},
		{"JVMCDRT000E 无法\nJVMCDRT001E 方法：a/B.c()V（000000000005A2C0）\nJVMCDRT002E PC：00007F3E9C21D446（偏移量 0000000000000026）",
			" failing: a.B.c/compiled", `"code_offset":"0x26"`},
		{"free+0x8 (0x1008 [libc.so.6+0x8])\nwalk+0x1 (0x2001 [libj9vm29.so+0x1])\n (0x2100 [libj9vm29.so+0x100])",
			" failing: free walk libj9vm29.so", `"line":1,`},
		{"Unhandled exception Type=Segmentation error vmState=0x00020002 Signal_Code=00000001 Module=/a b/libj9gc29.so Symbol=mark\n" +
			"----------- Stack Backtrace -----------\nmark+0x1\n(0x2001 [libj9gc29.so+0x1]) scan+0x2 (0x3002 [libj9gc29.so+0x2])",
			" failing: mark scan", `"module":"libj9gc29.so","vm_state":"0x00020002","vm_component":"gc","vm_phase":"mark","truncated":true`},
		{"J9Generic_Signal_Number=00000018 Signal_Number=0000000b\nModule=/jdk/libj9vm29.dylib\nModule_base_address=1000 Symbol=_Z4walkv",
			" failing: walk", `"signal":"SIGSEGV"`},
	} {
		d := j9test.One(t, c.input, Format())
		j9test.Walks(t, d, c.walk)
		j9test.Has(t, d, c.has)
	}
}

func TestOtherLinesInBetween(t *testing.T) {
	for _, name := range []string{"jit-assertion.txt", "bad-slot.txt"} {
		input := j9test.Fixture(t, name)
		want := j9test.One(t, input, Format())
		got := j9test.One(t, strings.ReplaceAll(input, "\n", "\nINFO served 12 requests (ok)\n"), Format())
		got.Line = want.Line
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got\n%+v\nwant\n%+v", name, got, want)
		}
	}
}

func TestAsSaved(t *testing.T) {
	j9test.SameAsSaved(t, j9test.Fixture(t, "jit-assertion.txt"), Format())
	j9test.SameAsSaved(t, j9test.Fixture(t, "bad-slot.txt"), Format())
}

func FuzzRead(f *testing.F) {
	f.Add(crash + invalid + event + oom + request("7.0001") + done)
	f.Add("JVMCDRT001E Method: a/B.c()V (000000000005A2C0)\nJVMCDRT002E Failing PC: 00007F3E9C21D446 (offset 0000000000000026)")
	j9test.Fuzz(f, Format())
}
