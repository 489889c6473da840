package jdmpview

import (
	"testing"

	"github.com/triage/triage/native/internal/openj9/console"
	"github.com/triage/triage/native/internal/openj9/j9test"
)

func TestStacks(t *testing.T) {
	d := j9test.One(t, j9test.Fixture(t, "stacks.txt"), Format(), console.Format())
	j9test.Has(t, d, `"version":"21.0.6","os":"linux","arch":"amd64","pid":4242,"event":"crash","signal":"SIGSEGV"`,
		`"result":"NONE","result_source":"printed","reason":"a frame's references could not be read: Unable to locate JIT stack map"`,
		`"result":"STACK_CORRUPT","result_source":"printed","reason":"Memory Fault reading 0x4141"`)
	j9test.Walks(t, d,
		"main: com.example.Till.total@7/compiled/inlined com.example.Main.main/TRANSITION_TO_UNMANAGED",
		"Prüfung (2) failing STACK_CORRUPT: JIT resolve frame/UNKNOWN_STUB com.example.Till.open",
		"idle:")
}

func TestInfoThread(t *testing.T) {
	d := j9test.One(t, j9test.Fixture(t, "info-thread.txt"), Format())
	j9test.Has(t, d, `"pid":4242,"event":"snapshot"`, `"lock":"java.lang.Object@0x8010"`, `"result":"STACK_CORRUPT","result_source":"inferred"`)
	j9test.Walks(t, d,
		"left deadlocked <- right: 2: pthread_cond_wait libj9thr29.so com.example.Till.count:31",
		"right: 2 virtual deadlocked STACK_CORRUPT <- left: jdk.internal.misc.Unsafe.park/TRANSITION_TO_UNMANAGED com.example.Till.open")
}

func TestResults(t *testing.T) {
	const start = "<a0> \t!j9method 0x10 a/B.c()V\n"
	for ending, want := range map[string]string{
		"":                                  `"result":"NONE","result_source":"inferred"`,
		"Stack walk result: NO_MEMORY":      `"result":"NO_MEMORY","result_source":"printed"`,
		"<a0> *** BEGIN STACK WALK, flags":  `"truncated":true`,
		"<a0> BAD bytecode (expect crash)":  `"result":"NONE"`,
		"<a0> Aborting walk due to unknown": `"result":"NONE","result_source":"inferred","reason":"incomplete: Aborting`,
		"Stack walk returned: BAD_STATE_BUFFER for vmThread: 0xa0":                                             `"result":"BAD_STATE_BUFFER"`,
		"Bad return from stack walker walking thread 0xA0. Some may be missing. Final state = FRAME_NOT_FOUND": `"result":"FRAME_NOT_FOUND"`,
		"SEVERE: CDE thrown while checking or fixing up JIT frames":                                            `"result":"STACK_CORRUPT","result_source":"inferred"`,
		"> !stack 0xb0\nWARNING: Corruption threshold hit. Will stop. walkThread = 0x00A0":                     `"id":"0xa0","result":"STACK_CORRUPT"`,
	} {
		j9test.Has(t, j9test.One(t, start+ending, Format()), want)
	}
}

func TestWhereTranscriptsEnd(t *testing.T) {
	stacks := j9test.Fixture(t, "stacks.txt")
	for input, want := range map[string]int{
		stacks + stacks: 2,
		stacks + "Type=Bus error vmState=0x00000000\n" + j9test.Fixture(t, "info-thread.txt"): 3,
		"> !stack is the command that you want\n> info thread\n":                              0,
	} {
		if got := len(j9test.Read(t, input, Format(), console.Format())); got != want {
			t.Errorf("got %d dumps, want %d, from:\n%s", got, want, input)
		}
	}
}

func TestAsSaved(t *testing.T) {
	j9test.SameAsSaved(t, j9test.Fixture(t, "stacks.txt"), Format())
	j9test.SameAsSaved(t, j9test.Fixture(t, "info-thread.txt"), Format())
}

func FuzzRead(f *testing.F) { j9test.Fuzz(f, Format()) }
