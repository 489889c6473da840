package testresult_test

import (
	"strings"
	"testing"
)

const (
	surefireFailure = `[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in a.CartTest
[ERROR] a.CartTest.adds -- Time elapsed: 0.01 s <<< FAILURE!
a.AError: no
	at a.CartTest.adds(CartTest.java:9)

`
	addsTrace    = "a.AError: no\n\tat a.CartTest.adds(CartTest.java:9)\n"
	surefireAdds = "a.CartTest#adds a.AError(no)[adds]"
	vsTestAdds   = `  Failed A.T.Adds(n: 1) [< 1 ms]
  Error Message:
   Assert.Equal() Failure

Expected: 1
  Stack Trace:
     at A.T.Adds(Int32 n) in /T.cs:line 9
   at System.Reflection.Invoke()
`
	dotnetAdds = "A.T#Adds(n: 1) (Assert.Equal() Failure Expected: 1)[Adds Invoke]"
	dotnetEnd  = "\nFailed!  - Failed:     1, Passed:     7, Skipped:     0, Total:     8, Duration: 41 ms - A.dll (net8.0)\n"
)

func consoles() []example {
	return []example{
		{"Maven", surefireFailure + `[ERROR] a.CartTest.pays(String)[1] -- Time elapsed: 0.01 s <<< ERROR!
a.BError
[INFO] Running a.Other
a.LoggedError: x
	at a.Other.run(Other.java:1)
[INFO] Results:
[INFO]
[ERROR] Failures:
[ERROR]   CartTest.adds:9 no
[ERROR] Errors:
[ERROR]   CartTest.setUp:4 » B
[INFO]
[ERROR] Tests run: 3, Failures: 1, Errors: 1, Skipped: 0
`, surefireAdds + "\na.CartTest#pays(String)[1] a.BError()[]\n# a.LoggedError(x)[run]"},
		{"older Maven", "adds(a.CartTest)  Time elapsed: 0.01 sec  <<< FAILURE!\na.AError: no\n\tat a.CartTest.adds(CartTest.java:9)\n\n" +
			"a.SetUpTest  Time elapsed: 0.01 sec  <<< ERROR!\na.BError: x\n\nResults :\n\nFailed tests:   adds(a.CartTest): no\n\nTests run: 2, Failures: 1, Errors: 1, Skipped: 0\n",
			surefireAdds + "\na.SetUpTest#a.SetUpTest a.BError(x)[]"},
		{"the method alone", "[ERROR] adds  Time elapsed: 0.01 s  <<< FAILURE!\na.AError: no\n\tat a.CartTest.adds(CartTest.java:9)\n", surefireAdds},
		{"Maven's summary alone", "[ERROR] Failures: \n[ERROR]   CartTest>Base.adds:9->check:3 not 2\nbut.Other.thing\n[ERROR] Errors: \n[ERROR]   CartTest.pays:4 » IllegalState shut\n[INFO] \n[ERROR] Tests run: 3, Failures: 1, Errors: 1, Skipped: 0\n",
			"CartTest#adds (not 2)[]\nCartTest#pays (IllegalState shut)[]"},
		{"passed on a retry", surefireFailure + surefireFailure + "[INFO] Results:\n[INFO]\n[WARNING] Flakes:\n[WARNING] a.CartTest.adds\n[ERROR]   Run 1: CartTest.adds:9 no\n[INFO]   Run 2: PASS\n" +
			"[WARNING] Tests run: 1, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1\n", ""},
		{"failed on each try", surefireFailure + surefireFailure + "[INFO] Results:\n[ERROR] Failures:\n[ERROR] a.CartTest.adds\n[ERROR]   Run 1: CartTest.adds:9 no\n[ERROR]   Run 2: CartTest.adds:9 no\n" +
			"[ERROR] Tests run: 1, Failures: 1, Errors: 0, Skipped: 0\n", surefireAdds},
		{"a retry by another way", strings.Replace(surefireFailure, "9)\n", "9)\n\tat r.Runner.first(Runner.java:1)\n", 1) + strings.Replace(surefireFailure, "9)\n", "9)\n\tat r.Runner.again(Runner.java:2)\n", 1),
			"a.CartTest#adds a.AError(no)[adds first]"},
		{"copied from GitHub's view", strings.ReplaceAll(surefireFailure+"[ERROR] Failures: \n[ERROR]   CartTest.adds:9 no\n[ERROR]   CartTest.pays:4 shut\n[ERROR] Tests run: 3, Failures: 2, Errors: 0, Skipped: 0\n", "[ERROR]", "Error: "),
			surefireAdds + "\nCartTest#pays (shut)[]"},
		{"Maven's totals alone", "[ERROR] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0\n", "#(unnamed) (Tests run: 3, Failures: 1, Errors: 0, Skipped: 0)[]"},
		{"Maven passes", "[INFO] Results:\n[INFO]\n[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1\n", ""},

		{"Gradle", `> Task :test FAILED

CartTest > adds() FAILED
    a.AError at CartTest.java:9
        Caused by: a.BError at Gas.java:3

CartTest > off() SKIPPED

Gradle Test Executor 1 > Cart rules > when empty > pays nothing FAILED
    a.AError: no
        at a.CartTest.pays(CartTest.java:9)

        Caused by:
        a.BError: why
            at a.Gas.open(Gas.java:3)
            ... 1 more

3 tests completed, 2 failed, 1 skipped
`, "CartTest#adds() a.AError(at CartTest.java:9)[] < a.BError\nCart rules > when empty#pays nothing a.AError(no)[pays] < a.BError"},
		{"Gradle's verdict alone", "> There were failing tests. See the report at: x\n", "#(unnamed) (> There were failing tests. See the report at: x)[]"},
		{"Gradle's verdict after its count", "CartSpec > adds FAILED\n    Condition not satisfied\n\n1 test completed, 1 failed\n> There were failing tests. See the report at: x\n", "CartSpec#adds (Condition not satisfied)[]"},
		{"quiet Gradle", "3 tests completed, 2 failed\n", "#(unnamed) (3 tests completed, 2 failed)[]"},
		{"JUnit's launcher", `Failures (2):
  JUnit Jupiter:CartTest:adds()
    MethodSource [className = 'a.CartTest', methodName = 'adds', methodParameterTypes = '']
    => a.AError: no
       a.CartTest.adds(CartTest.java:9)
       [...]
  JUnit Jupiter:CartTest:pays()
    MethodSource [className = 'a.CartTest', methodName = 'pays', methodParameterTypes = '']
    => a.AError: no
       a.CartTest.pays(CartTest.java:9)
`, surefireAdds + "\na.CartTest#pays a.AError(no)[pays]"},
		{"a class that JUnit's launcher could not start", "    ClassSource [className = 'a.CartTest', filePosition = null]\n    => a.AError: no\n       a.CartTest.up(CartTest.java:9)\n",
			"a.CartTest#a.CartTest a.AError(no)[up]"},
		{"the launcher's table alone", "[         3 tests successful      ]\n[         1 tests failed          ]\n", "#(unnamed) ([ 1 tests failed ])[]"},
		{"JUnit 4", "There were 2 failures:\n1) adds(a.CartTest)\n" + addsTrace + "2) pays(a.CartTest)\na.BError\n\nFAILURES!!!\nTests run: 3,  Failures: 2\n",
			surefireAdds + "\na.CartTest#pays a.BError()[]"},
		{"Ant", "Testcase: fine took 0.1 sec\nTestcase: adds took 0.01 sec\n\tFAILED\nno\n" + addsTrace + "\nTestcase: pays(a.CartTest):\tCaused an ERROR\nnull\na.BError\n\tat a.Gas.open(Gas.java:3)\n\nTest a.CartTest FAILED\n",
			surefireAdds + "\na.CartTest#pays a.BError()[open]"},
		{"quiet Ant", "Test a.CartTest FAILED\n", "#(unnamed) (Test a.CartTest FAILED)[]"},
		{"TestNG", "PASSED: fine\nFAILED: a.CartTest.adds(a.Item@1f)\n" + addsTrace + "\n=====\nTotal tests run: 2, Passes: 1, Failures: 1, Skips: 0\n", surefireAdds},
		{"TestNG's rows of data", "FAILED: adds(1)\n" + addsTrace + "\nFAILED: adds(2)\n" + addsTrace, surefireAdds + "\n" + surefireAdds},
		{"quiet TestNG", "Total tests run: 2, Failures: 1, Skips: 0\n", "#(unnamed) (Total tests run: 2, Failures: 1, Skips: 0)[]"},
		{"more counted than shown", "CartTest > adds() FAILED\n    a.AError\n\n3 tests completed, 2 failed\n", "CartTest#adds() a.AError()[]\n#(unnamed) (3 tests completed, 2 failed)[]"},

		{"dotnet test", vsTestAdds + "  Failed Slow [1 m 2 s]\n  Error Message:\n   timed out\n  Skipped Off [1 ms]\n  Passed Fine [1 ms]\n" + dotnetEnd, dotnetAdds + "\n#Slow (timed out)[]"},
		{"with xUnit's line first", "[xUnit.net 00:00:00.41]     A.T.Adds(n: 1) [FAIL]\n" + vsTestAdds + dotnetEnd, dotnetAdds},
		{"with xUnit's details first", `[xUnit.net 00:00:00.41]     A.T.Adds(n: 1) [FAIL]
[xUnit.net 00:00:00.41]       Assert.Equal() Failure
[xUnit.net 00:00:00.42]       Expected: 1
[xUnit.net 00:00:00.42]       Stack Trace:
[xUnit.net 00:00:00.42]         /T.cs(9,0): at A.T.Adds(Int32 n)
[xUnit.net 00:00:00.42]            at System.Reflection.Invoke()
[xUnit.net 00:00:00.43]   Finished:    A
` + vsTestAdds, dotnetAdds},
		{"xUnit's lines alone", "[xUnit.net 00:00:00.41]     A.T.Adds [FAIL]\n[xUnit.net 00:00:00.41]     A.T.Off [SKIP]\n[xUnit.net 00:00:00.41]       why\n", "A.T#Adds ()[]"},
		{"xUnit's display name", "[xUnit.net 00:00:00.41]     Adds two items(n: 1) [FAIL]\n", "#Adds two items(n: 1) ()[]"},
		{"output and an inner exception", "Failed   Adds\nError Message:\n System.Exception : no\n---- System.IO.IOException : why\nStack Trace:\n   at A.T.Adds()\n----- Inner Stack Trace -----\n   at A.Disk.Read()\n" +
			"Standard Output Messages:\n A.LoggedException: x\n   at A.Log.Write()\nTest Run Failed.\n", "A.T#Adds System.Exception(no)[Adds] < System.IO.IOException\n# A.LoggedException(x)[Write]"},
		{"NUnit's multiple assertions", vsTestAdds + "\n1)    at A.T.Check() in /T.cs:line 21\n   at NUnit.Multiple()\n" + dotnetEnd, dotnetAdds},
		{"the terminal logger", "    /T.cs(9): error TESTERROR: \n      A.T.Adds (2ms): Error Message: no\n      Stack Trace:\n         at A.T.Adds() in /T.cs:line 9\n\nTest summary: total: 2, failed: 1, succeeded: 1\n", "A.T#Adds (no)[Adds]"},
		{"the testing platform", "failed Adds (1s 20ms)\n  from /bin/A.dll (net9.0|x64)\n  no\n    at A.T.Adds() in /T.cs:9\n\nTest run summary: Failed! - /bin/A.dll\n", "A.T#Adds (no)[Adds]"},
		{"dotnet test in German", "Fehler!  : Fehler: 1, erfolgreich: 7, übersprungen: 0, gesamt: 8, Dauer: 4 ms - A.dll (net8.0)\nBestanden!  : Fehler: 0, erfolgreich: 7, übersprungen: 1, gesamt: 8, Dauer: 4 ms - B.dll (net8.0)\n",
			"#(unnamed) (Fehler! : Fehler: 1, erfolgreich: 7, übersprungen: 0, gesamt: 8, Dauer: 4 ms - A.dll (net8.0))[]"},
		{"NUnit's own runner", "  Test Count: 5, Passed: 3, Failed: 2, Warnings: 0\n", "#(unnamed) (Test Count: 5, Passed: 3, Failed: 2, Warnings: 0)[]"},
		{"quiet dotnet test", dotnetEnd, "#(unnamed) (" + strings.Join(strings.Fields(dotnetEnd), " ") + ")[]"},

		{"a result file in a log", "running\n<?xml version=\"1.0\"?>\n" + junit(`<testcase name="a"><failure message="1 &lt; 2"/></testcase>`) + "done\n<testsuite name=\"quoted\">\n", "s#a (1 < 2)[]"},

		{"prose", "  Failed to connect [5 ms]\nFailed login\nStarting nginx [FAIL]\nbuild > deploy FAILED\nfailed to connect (30s)\n  retrying\nResults:\n3 rows\n[ERROR] Errors:\n[ERROR] disk.Full\nbye\n" +
			"Passed!  - Failed:     0, Passed:     7\nFAILED: obj/a.o\ncc -c a.c\nTotal tests run: 2, Failures: 0, Skips: 0\n[         0 tests failed          ]\n", ""},
	}
}

func TestConsoles(t *testing.T) {
	for _, e := range consoles() {
		check(t, e, "as printed", e.input)
		for _, stamp := range []string{"2026-01-02T03:04:05.6789012Z ", "[2026-01-02T03:04:05.678Z] ", "build_1  | ", "#12 3.456 ",
			"build\tRun tests\t2026-01-02T03:04:05.678Z ", "2026-01-02T03:04:05.678901Z 01O ", "[03:04:05] :\t [Step 2/3] ", "Jan 02 03:04:05 host app[12]: "} {
			check(t, e, stamp, stamp+strings.ReplaceAll(strings.TrimSuffix(e.input, "\n"), "\n", "\r\n"+stamp)+"\r\n")
		}
	}
}
