package death

import (
	"fmt"
	"strings"
	"testing"

	"github.com/triage/triage/native/internal/jvm/exception"
	"github.com/triage/triage/native/internal/text"
)

// outline gives each dump as "witness|event signal pid code|cause|subject".
func outline(t testing.TB, input string) string {
	t.Helper()
	dumps, errs := text.ReadAll([]byte(input+"\n"), Format(), exception.Format())
	if len(errs) > 0 {
		t.Fatalf("%v in:\n%s", errs, input)
	}
	var lines []string
	for _, d := range dumps {
		facts := strings.Fields(fmt.Sprint(d.Event, " ", d.Signal, " ", strings.TrimPrefix(fmt.Sprint(d.PID), "0"), " ", d.Attrs["exit_code"]))
		lines = append(lines, strings.TrimRight(strings.Join([]string{d.Attrs["reported_by"], strings.Join(facts, " "), d.Attrs["cause"], d.Attrs["subject"]}, "|"), "|"))
	}
	return strings.Join(lines, "\n")
}

const springBanner = "***************************\nAPPLICATION FAILED TO START\n***************************\n\nDescription:\n\n"

var deaths = []struct{ input, want string }{
	{"Terminating due to java.lang.OutOfMemoryError: Metaspace", "runtime|oom|java.lang.OutOfMemoryError: Metaspace"},
	{"java.lang.OutOfMemoryError: Java heap space\nDumping heap to java_pid41.hprof ...\nHeap dump file created [9 bytes in 0.1 secs]\nTerminating due to java.lang.OutOfMemoryError: Java heap space",
		"runtime|oom 41|java.lang.OutOfMemoryError: Java heap space"},
	{`Exception: java.lang.OutOfMemoryError thrown from the UncaughtExceptionHandler in thread "pool-1"`, "runtime|oom|java.lang.OutOfMemoryError thrown from the UncaughtExceptionHandler"},
	{"Error occurred during initialization of VM\nToo small maximum heap\nError: Could not create the Java Virtual Machine.\nError: A fatal exception has occurred. Program will exit.",
		"runtime|crash|Error occurred during initialization of VM: Too small maximum heap"},
	{"Error occurred during initialization of VM\njava.lang.InternalError: no\n\tat a.B.c(B.java:1)",
		"runtime|crash|Error occurred during initialization of VM: java.lang.InternalError: no\n|exception"},
	{"Unrecognized option: -Xfast\nError: Could not create the Java Virtual Machine.", "runtime|crash|Error: Could not create the Java Virtual Machine: Unrecognized option: -Xfast"},
	{"JVMJ9VM015W Initialization error for library j9gc29(2): no heap\nError: Could not create the Java Virtual Machine.",
		"runtime|crash|JVMJ9VM015W Initialization error for library j9gc29(2): no heap"},
	{"Error: Could not find or load main class a.Main\nCaused by: java.lang.ClassNotFoundException: a.Main", "runtime|crash|Error: Could not find or load main class a.Main"},
	{"Error: Main method is not static in class a.Main, please define the main method as:", "runtime|crash|Error: Main method is not static in class a.Main, please define the main method as:"},
	{"Error: Main method must return a value of type void in class a.Main, please \ndefine the main method as:", "runtime|crash|Error: Main method must return a value of type void in class a.Main, please"},
	{"FATAL ERROR in native method: Bad global ref", "runtime|crash SIGABRT|FATAL ERROR in native method: Bad global ref"},
	{"OpenJDK 64-Bit Server VM warning: INFO: os::commit_memory(0x7f00, 65536, 1) failed; error='Not enough space' (errno=12)", "runtime|oom|os::commit_memory"},
	{springBanner + "Web server failed to start. Port 8080 was already in use.\n\nAction:\n\nStop it.",
		"runtime|crash|APPLICATION FAILED TO START: Web server failed to start. Port 8080 was already in use."},
	{springBanner + "Failed to bind properties:\n\n    Property: till.size\n    Value: x", "runtime|crash|APPLICATION FAILED TO START: Failed to bind properties: Property: till.size"},
	{"till-1 exited with code 139", "build|crash SIGSEGV 139|exited|till-1"},
	{"Out of memory.", "runtime|oom SIGABRT|Out of memory."},
	{"GC heap initialization failed with error 0x8007000E\nFailed to create CoreCLR, HRESULT: 0x8007000E", "runtime|crash 0x8007000E|GC heap initialization failed"},
	{"You must install or update .NET to run this application.", "runtime|crash|You must install or update .NET to run this application."},
	{"free(): double free detected in tcache 2\nrun.sh: line 4:    77 Aborted                 (core dumped) ./till", "libc shell|crash SIGABRT 77|free(): double free detected in tcache 2"},
	{"double free or corruption (!prev)\nSegmentation fault", "libc|crash SIGABRT|double free or corruption (!prev)\nshell|crash SIGSEGV"},
	{"corrupted double-linked list", "libc|crash SIGABRT|corrupted double-linked list"},
	{"*** Error in `java': malloc(): memory corruption: 0x00007f0000001000 ***", "libc|crash SIGABRT|malloc(): memory corruption"},
	{"*** stack smashing detected ***: terminated", "libc|crash SIGABRT|stack smashing detected"},
	{"java(51,0x7000) malloc: *** error for object 0x60: pointer being freed was not allocated", "libc|crash SIGABRT 51|pointer being freed was not allocated"},
	{"pure virtual method called\nterminate called without an active exception", "libc|crash SIGABRT|pure virtual method called"},
	{"terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc", "libc|crash SIGABRT|terminate called after throwing an instance of 'std::bad_alloc'"},
	{"java: src/till.c:12: int pay(int): Assertion `n > 0' failed.", "libc|assertion SIGABRT|src/till.c:12: int pay(int): Assertion `n > 0' failed"},
	{"/jdk/bin/java: symbol lookup error: /tmp/libtill.so: undefined symbol: pay", "libc|crash|undefined symbol: pay|java"},
	{"[ERROR] The forked VM terminated without properly saying goodbye. VM crash or System.exit called?\n[ERROR] Command was /bin/sh -c java\n" +
		"[ERROR] Process Exit Code: 134\n[ERROR] Crashed tests:\n[ERROR] a.TillTest\n[ERROR] -> [Help 1]", "runner|crash SIGABRT 134|The forked VM terminated|a.TillTest"},
	{"Execution failed for task ':till:test'.\n> Process 'Gradle Test Executor 4' finished with non-zero exit value 3", "runner|crash 3|Gradle Test Executor|:till:test"},
	{"> Process 'command '/jdk/bin/java'' finished with non-zero exit value -1073741819", "build|crash SIGSEGV -1073741819|finished with non-zero exit value|java"},
	{"Daemon pid: 88\n* What went wrong:\nGradle build daemon disappeared unexpectedly (it may have been killed or may have crashed)", "runner|crash 88|Gradle build daemon disappeared unexpectedly"},
	{"The active test run was aborted. Reason: Test host process crashed\n\nThe test running when the crash occurred: \nTill.Tests.Pay(n: 1)", "runner|crash|Test host process crashed|Till.Tests.Pay"},
	{"make[1]: *** [Makefile:9: check] Segmentation fault (core dumped)", "build|crash SIGSEGV||check"},
	{"./ci.sh: line 3:  9 Killed                  TZ=UTC timeout 60 java $OPTS -cp a.jar:b.jar a.Main --password x", "shell|crash SIGKILL 9||java a.Main"},
	{"ci.sh: line 3: 10 Segmentation fault: 11  dotnet bin/Till.dll", "shell|crash SIGSEGV 10||dotnet Till.dll"},
	{"ci.sh: line 3: 10 Segmentation fault      (core dumped) ./till", "shell|crash SIGSEGV 10||till"},
	{"ci.sh: line 3:    11 Floating point exception./till -v", "shell|crash SIGFPE 11||till"},
	{"ci.sh: line 3:    11 Floating point exception(core dumped) ./till", "shell|crash SIGFPE 11||till"},
	{"     12 Aborted                 | ./till", "shell|crash SIGABRT 12||till"},
	{"Abort trap: 6", "shell|crash SIGABRT"},
	{"+ cd till\n+ java -cp a.jar a.Main --password x\nstarting\nSegmentation fault (core dumped)", "shell|crash SIGSEGV||java a.Main"},
	{"xargs: ./till: terminated by signal 11", "build|crash SIGSEGV|terminated by signal|till"},
	{"make: *** [Makefile:4: check] Error 134", "build|crash SIGABRT 134|Error|check"},
	{"Unrecognized VM option 'UseG1G'\nDid you mean '(+/-)UseG1GC'? Error: Could not create the Java Virtual Machine.",
		"runtime|crash|Did you mean '(+/-)UseG1GC'? Error: Could not create the Java Virtual Machine: Unrecognized VM option 'UseG1G'"},
	{"*** bit out of range 0 - FD_SETSIZE on fd_set ***: terminated", "libc|crash SIGABRT|bit out of range 0 - FD_SETSIZE on fd_set"},
	{"invalid fastbin entry (free)", "libc|crash SIGABRT|invalid fastbin entry (free)"},
	{"[ERROR] Failed to execute goal a:b:1:test (default-test) on project till: There was a timeout in the fork -> [Help 1]", "runner|crash|There was a timeout in the fork"},
	{"The active test run was aborted. Reason: Unable to communicate with test host process.", "runner|crash|The active test run was aborted. Reason"},
	{"Killed", "shell|crash SIGKILL"},
	{"zsh: segmentation fault (core dumped)  ./till", "shell|crash SIGSEGV||till"},
	{"[1]    13 abort      ./till", "shell|crash SIGABRT 13||till"},
	{"fish: Job 1, './till' terminated by signal SIGBUS (Misaligned address error)", "shell|crash SIGBUS||till"},
	{"##[error]Process completed with exit code 139.", "job|crash SIGSEGV 139|Process completed"},
	{"till.service: Main process exited, code=dumped, status=6/ABRT", "system|crash SIGABRT|Main process exited|till.service"},
	{"Memory cgroup out of memory: Killed process 14 (java) total-vm:9kB, anon-rss:8kB", "system|crash SIGKILL 14|out of memory|java"},
}

func TestDeaths(t *testing.T) {
	for _, test := range deaths {
		for _, prefix := range []string{"", "2026-03-01T10:00:00.1234567Z ", "[2026-03-01T10:00:00.123Z] ", "web-1  | ", "Mar  1 10:00:00 till run[7]: ", "2026-03-01T10:00:00.123456Z 01E ", "[10:00:00]W:\t [Step 1/2] "} {
			input := prefix + strings.ReplaceAll(test.input, "\n", "\n"+prefix)
			if got := outline(t, input); got != test.want {
				t.Errorf("%s\n got %s\nwant %s", input, got, test.want)
			}
		}
	}
}

func TestBehindALogger(t *testing.T) {
	for _, prefix := range []string{
		"10:00:00.123 [pump] WARN  a.b.Child - ", "10:00:00 INFO Child - ", "Mar  1 10:00:00 till java[7]: ", "Mar  1 10:00:00 till run: ",
		"[INFO] ", "INFO   | jvm 1    | ", "loading...", "build\tRun the tests\t2026-03-01T10:00:00.1Z ", "LT  stderr ",
	} {
		if got := outline(t, prefix+"free(): invalid pointer"); got != "libc|crash SIGABRT|free(): invalid pointer" {
			t.Errorf("behind %q: %q", prefix, got)
		}
	}
}

func TestInAContainersJSON(t *testing.T) {
	if got := outline(t, `{"log":"Killed\n","stream":"stderr","time":"2026-03-01T10:00:00Z"}`); got != "shell|crash SIGKILL" {
		t.Errorf("got %q", got)
	}
}

func TestFramesOfAFatalJNIError(t *testing.T) {
	dumps, errs := text.ReadAll([]byte(`FATAL ERROR in native method: Bad global ref
	at a.Till.open(Native Method)
	- locked <0x00000000c0422b80> (a a.Till)
	at a.Shop.start(Shop.java:4)
	at a.Shop.main(Shop.java:9)
Aborted (core dumped)
`), Format(), exception.Format())
	if len(errs) > 0 || len(dumps) != 1 {
		t.Fatalf("%d dumps, and %v", len(dumps), errs)
	}
	if frames := dumps[0].Walks[0].Frames; len(frames) != 3 || frames[0].Function != "a.Till.open" || frames[2].Line != 9 {
		t.Errorf("frames %+v", frames)
	}
}

func TestRemarks(t *testing.T) {
	for line := range strings.Lines(`starting with -XX:+ExitOnOutOfMemoryError
INFO the last run ended with: free(): invalid pointer
10:00:00 WARN known issue - free(): invalid pointer
free(): invalid pointer is fixed in the next release
+ grep -q 'Segmentation fault (core dumped)' out.txt
+ echo Segmentation fault (core dumped)
# Segmentation fault (core dumped)
- Terminating due to java.lang.OutOfMemoryError: Java heap space
INFO alert on "Terminating due to java.lang.OutOfMemoryError: Java heap space"
PASS reports Segmentation fault
10:00:00 INFO [main] Killed
3 Aborted
{"level":"INFO","message":"Aborted"}
    Aborted
till-1 exited with code 137
Aborted by admin
APPLICATION FAILED TO START
Command terminated by signal 15
make: *** [all] Error 130
Killed 12 mutants
[1] Killed mutants: 12
ci.sh: line 3: 10 Terminated              ./till
Dumping heap to /tmp/asked.hprof ...
> Process 'command 'npm'' finished with non-zero exit value 1
##[error]Process completed with exit code 130.
till.service: Main process exited, code=killed, status=15/TERM
retrying because Test host process crashed
Assertion failed: the cart is empty`) {
		if got := outline(t, line); got != "" {
			t.Errorf("%sis a death: %s", line, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, test := range deaths {
		f.Add(test.input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		dumps, _ := text.ReadAll([]byte(input), Format())
		for _, d := range dumps {
			if len(d.Walks) != 1 || !d.Walks[0].Failing || d.Message == "" || d.Attrs["reported_by"] == "" {
				t.Errorf("%+v from %q", d, input)
			}
		}
	})
}
