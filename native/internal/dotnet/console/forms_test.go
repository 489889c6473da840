package console

import "testing"

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		if got := sketch(e.input); got != e.want {
			t.Errorf("%s:\n got %s\nwant %s", e.name, got, e.want)
		}
	}
}

func TestWhereTracesEnd(t *testing.T) {
	const first, want = "System.Exception: no\n   at A.B()\n", "exception | System.Exception: no [A.B]\nexception | "
	checkExamples(t, []example{
		{"a plain name", first + "Shop.Refused: card\n   at A.C()\n", want + "Shop.Refused: card [A.C]"},
		{"no namespace", first + "OutOfStock: card\n   at A.C()\n", want + "OutOfStock: card [A.C]"},
		{"no namespaces at all", first + "Declined: card\n   at A.C()\n", want + "Declined: card [A.C]"},
		{"an inner one with none", "System.Exception: no\n ---> Declined: card\n   at A.C()\n   --- End of inner exception stack trace ---\n   at A.B()\n",
			"exception | System.Exception: no [A.B] <- Declined: card [A.C]"},
		{"generic", first + "Shop.Refused`1[System.String]: card\n   at A.C()\n", want + "Shop.Refused: card [A.C]"},
		{"in a record", first + "10:00:00 ERROR no pay: Shop.Refused: card\n   at A.C()\n", want + "Shop.Refused: card [A.C]"},
		{"with a long message", first + "Shop.Refused: card\nnumber 7\n   at A.C()\n", want + "Shop.Refused: card\nnumber 7 [A.C]"},
		{"a message alone", first + "The card was refused.\n   at A.C()\n", want + "[A.C]"},
		{"a record alone", first + "10:00:00 ERROR no pay\n   at A.C()\n", want + "[A.C]"},
		{"a caption", first + "Stack Trace:\n   at A.C()\n", want + "[A.C]"},
		{"two on one line", "Shop.Refused: no    at A.B()    at A.C() in /A.cs:line 2 System.Exception: two    at A.D()\n", "exception | Shop.Refused: no [A.B A.C:2]\nexception | System.Exception: two [A.D]"},
		{"Unity's outer exception", first + "Rethrow as LoadException: level\n  at A.C () [0x00000] in <0>:0\n", "exception | LoadException: level [A.C] <- System.Exception: no [A.B]"},
		{"Application Insights' inner one", first + "Inner exception A.Stuck handled at A.B:\n   at A.C()\n", "exception | System.Exception: no [A.B] <- A.Stuck [A.C]"},
		{"a wrapped frame", first + "   at A.C(Int32 a, Exce\nption b, Int32 c) in /A.cs:line 5\n   at A.D()\n", "exception | System.Exception: no [A.B A.D]"},
		{"after a program that did not load", "Unhandled exception. System.BadImageFormatException: bad\n" + first,
			"exception unhandled | System.BadImageFormatException: bad []\nexception | System.Exception: no [A.B]"},
		{"after a fatal error", "Fatal error.\nSystem.AccessViolationException: bad\n   at A.B()\nShop.Refused: card\n   at A.C()\n",
			"crash SIGSEGV | System.AccessViolationException: bad [A.B]\nexception | Shop.Refused: card [A.C]"},
		{"remoting", first + "\nException rethrown at [0]: \n   at A.C()\n", "exception | System.Exception: no [A.B A.C]"},
		{"uncaught, with no frames", "Unhandled exception. Shop.Refused: card\n\nbye\n", "exception unhandled truncated | Shop.Refused: card []"},
	})
}

func TestFormsOfFrames(t *testing.T) {
	const head, want = "System.Exception: no\n", "exception | System.Exception: no "
	checkExamples(t, []example{
		{"place first", head + "  C:\\my src\\A.cs(9,0): at A.B(Int32 n)\n     at A.C()\n", want + "[A.B:9 A.C]"},
		{"place first, with no class", "Stack Trace:\n  /src/A.cs(9,0): at A.B()\n  /src/A.cs(4,0): at A.C()\n", "exception | [A.B:9 A.C:4]"},
		{"text after the line", head + "   at A.B() in /A.cs:line 3 (request 7)\n", want + "[A.B:3]"},
		{"MSBuild", "error MSB4018: System.Exception: no [/a.csproj]\nerror MSB4018:    at A.B() in /A.cs:line 3 [/a.csproj]\nerror MSB4018:    at A.C() [/a.csproj]\n", want + "[A.B:3 A.C]"},
		{"a lambda", head + "   at void A.B(int n)+(?) => { } in /my src/A.cs:line 3\n   at (int a, int b) A.C((int, int) p) in /A.cs:line 4\n", want + "[A.B:3 A.C:4]"},
		{"assembly", head + "   at A.B (A, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null: C:\\A.cs: 9)\n   at A.C (A, Version=1.0.0.0, Culture=neutral, PublicKeyToken=null)\n", want + "[A.B:9 A.C]"},
		{"assembly, repeated", head + "   at A.B (A, Version=1.0, PublicKeyToken=nullA, Version=1.0, PublicKeyToken=null: C:\\A.csA, Version=1.0, PublicKeyToken=null: 9)\n", want + "[A.B:9]"},
		{"Unity's own", "NullReferenceException: no\nA.B () (at A.cs:12)\nA.Events:Update() (at Events.cs:5)\n", "exception | NullReferenceException: no [A.B:12 A.Events.Update:5]"},
		{"Mono", "NullReferenceException: no\n  at A.B () [0x00012] in <0a1b>:0 \n", "exception | NullReferenceException: no [A.B]"},
		{"Unity", "NullReferenceException: no\nA.B (System.Single d) (at Assets/My Game/A.cs:12)\nA.C () (at <0a1b>:0)\n", "exception | NullReferenceException: no [A.B:12 A.C]"},
		{"F#", head + "   at Tests.adds two items() in /src/Tests.fs:line 8\n", want + "[Tests.adds two items:8]"},
		{"Java's", "  at a.B.c(Native method)\n", ""},
	})
}

func TestMissingInnerMark(t *testing.T) {
	const sql = "A.SqlException (0x80131904): slow\n ---> A.Win32Exception (258): wait\n   at A.Query()\nClientConnectionId:1\nError Number:-2,State:0,Class:11\n"
	checkExamples(t, []example{
		{"outermost", sql, "exception | A.SqlException: slow [A.Query] <- A.Win32Exception: wait []"},
		{"wrapped", "A.SaveException: no\n ---> " + sql + "   --- End of inner exception stack trace ---\n   at A.Save()\n",
			"exception | A.SaveException: no [A.Save] <- A.SqlException: slow [A.Query] <- A.Win32Exception: wait []"},
	})
}
