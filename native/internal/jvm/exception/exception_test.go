package exception_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/exception"
	"github.com/triage/triage/native/internal/text"
)

func read(t *testing.T, input string) []*native.Dump {
	t.Helper()
	dumps, errs := text.ReadAll([]byte(input), exception.Format())
	if errs != nil {
		t.Fatal(errs)
	}
	return dumps
}

// outline gives each exception as "Type(message)[methods]".
func outline(dumps []*native.Dump) string {
	one := func(class, message string, frames []native.Frame) string {
		methods := make([]string, len(frames))
		for i, f := range frames {
			methods[i] = f.Method
		}
		return fmt.Sprintf("%s(%s)%v", class[strings.LastIndexByte(class, '.')+1:], message, methods)
	}
	var traces []string
	for _, d := range dumps {
		w := d.Walks[0]
		s := one(w.Exception.Type, w.Exception.Message, w.Frames)
		for _, c := range w.Causes {
			s += " < " + one(c.Type, c.Message, c.Frames)
		}
		for _, c := range w.Suppressed {
			s += " + " + one(c.Type, c.Message, c.Frames)
		}
		traces = append(traces, s)
	}
	return strings.Join(traces, "; ")
}

// at returns a frame's line for each method.
func at(methods ...string) (lines string) {
	for _, m := range methods {
		lines += "\tat com.acme.Shop." + m + "(Shop.java:7)\n"
	}
	return lines
}

func TestServerLog(t *testing.T) {
	data, err := os.ReadFile("testdata/server.log")
	if err != nil {
		t.Fatal(err)
	}
	dumps := read(t, string(data))
	want := "OrderException(order 7 failed)[place handle run] < SQLException(no table\n  in statement 3)[query load place handle run]" +
		" + IOException(close failed)[close place handle run] + SocketException()[write close place handle run]; " +
		"OutOfMemoryError(Java heap space)[grow run]"
	if got := outline(dumps); got != want {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
	if d := dumps[0]; d.Line != 3 || d.Event != native.EventException || d.Symptom != "" || !d.Walks[0].Failing || d.Truncated {
		t.Errorf("logged: %+v", d)
	}
	if d := dumps[1]; d.Event != native.EventOOM || d.Symptom != native.SymptomUnhandled || d.Walks[0].Thread != `pool "2"` {
		t.Errorf("uncaught: %+v", d)
	}
}

func TestShapes(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"no frames", "java.lang.Error: x\nand so on at length (really)\n", ""},
		{".NET", "System.Exception: x\n   at Shop.Cart.Add(String sku) in /src/Cart.cs:line 7\n   at Shop.Program.Main()\n", ""},
		{"JavaScript", "TypeError: x\n    at Cart.add (/src/cart.js:7:3)\n", ""},
		{"thread dump", "java.lang.Error: x\n\"main\" #1 prio=5\n   java.lang.Thread.State: RUNNABLE\n" + at("a", "b", "c") + "\t- locked <0x1>\n" + at("d", "e"), ""},
		{"one frame in prose", "it fails at com.acme.Shop.a(Shop.java:7) I think\n", ""},
		{"no header", at("a", "b", "c"), "()[a b c]"},
		{"a thread of an unknown VM", "\"main\"  id: 0x80  prio: 5\n    pt_thr: 0x16\n" + at("a", "b", "c", "d", "e"), ""},
		{"summary above a javacore", "Top frames\n" + at("a", "b", "c") + strings.Repeat("other\n", 100) + "0SECTION       TITLE subcomponent dump routine\n", ""},
		{"trace above a javacore", "a.AError\n" + at("a") + "0SECTION       TITLE subcomponent dump routine\n", "AError()[a]"},
		{"report that repeats its frames", "a.AError\n" + at("a", "b", "c", "d") + "\n-- Head --\nThread: main\nStacktrace:\n" + at("a", "b", "c", "d"), "AError()[a b c d]"},
		{"message quotes a frame", "a.AError: leaked at a.B.c(B.java:1)\n" + at("a"), "AError(leaked at a.B.c(B.java:1))[a]"},
		{"no package", "OutOfStock: x\n" + at("a"), "OutOfStock(x)[a]"},
		{"no suffix", "java.lang.ThreadDeath\n" + at("a"), "ThreadDeath()[a]"},
		{"logger on the header", "12:00:01 WARN c.a.Job - failed: java.io.IOException: x\n" + at("a"), "IOException(x)[a]"},
		{"an earlier exception with no frames", "java.lang.Error: old\n12:00:01 WARN java.io.IOException: x\n" + at("a"), "IOException(x)[a]"},
		{"message names others", "a.ManyError: 2 failures\n\ta.OneError: x\n### Cause: a.TwoError: y\n" + at("a"), "ManyError(2 failures\n\ta.OneError: x\n### Cause: a.TwoError: y)[a]"},
		{"cause on a later line", "a.AError\n" + at("a") + "Caused by: \nERROR 42Y07: x\n" + at("b"), "AError()[a] < (ERROR 42Y07: x)[b]"},
		{"cause with no frames", "a.AError\n" + at("a") + "Caused by: a.BError: x\nserver stopped\n", "AError()[a] < BError(x)[]"},
		{"elides too many", "a.AError\n" + at("a") + "Caused by: a.BError\n\t... 9 common frames omitted\n", "AError()[a] < BError()[a]"},
		{"root cause first", "a.BError\n" + at("b") + "\t... 1 common frames omitted\nWrapped by: a.AError\n" + at("a", "run"), "AError()[a run] < BError()[b run]"},
		{"circular", "a.AError\n" + at("a") + "Caused by: [CIRCULAR REFERENCE: a.AError]\n", "AError()[a]"},
		{"Reactor", "a.AError\n" + at("a") + "\tSuppressed: a.Assembly: \nError has been observed:\n\t*__checkpoint\nOriginal Stack Trace:\n" + at("b") + "Caused by: a.BError\n" + at("c"), "AError()[a b] < BError()[c] + Assembly()[]"},
		{"JUnit XML", `<failure message="a.AError: x" type="a.AError">a.AError: x` + "\n" + at("&lt;init&gt;") + "</failure>\n", "AError(x)[<init>]"},
		{"escaped line ends", `level=error err="a.AError: x\n\tat a.B.c(B.java:1)\n\tat a.B.d(B.java:2)"` + "\n", "AError(x)[c d]"},
		{"frames without names", "a.AError\n" + at("a") + strings.Repeat("\tat <unknown class>.<unknown method>(Unknown Source)\n", 2) + at("b"), "AError()[a   b]"},
		{"interleaved", "01 a.AError\n02 a.BError\n01 " + at("a1") + "02 " + at("b1") + "03 a.CError\n03 " + at("c1") + "02 " + at("b2") + "01 " + at("a2"), "AError()[a1 a2]; BError()[b1 b2]; CError()[c1]"},
	} {
		if got := outline(read(t, c.input)); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestGarbled(t *testing.T) {
	for _, c := range []struct{ input, class, want string }{
		{"java.io.IOExceptionjava.io.IOException: : fullfull\n" + at("a"), "java.io.IOException", "IOException()[a]"},
		{"a.AError: remote \tat a.B.c(B.java:1)\n" + at("a"), "a.AError", "AError(remote)[a]"},
		{"jjava.io.IOException: full\n" + at("a"), "java.io.IOException", "IOException()[a]"},
		{"a.AError: x\n:12)\tat a.B\n" + at("a"), "a.AError", "AError(x)[a]"},
		{"a.AError: x\n" + at("a") + "\tat a.Cart\tat .add(\n\tat a.Cart(Shop.java:1)\n\tat a.Cartcom.acme.Shop.z(Shop.java:1)\n" + at("b"), "a.AError", "AError(x)[a b]"},
		{"\tat Caused by: a.Cart\n\tat a.Cartjava.lang.Error: x\n" + at("a"), "java.lang.Error", "Error()[a]"},
		{"a.Cart.Add: x\tat y\n" + at("a"), "", ""},
	} {
		dumps := read(t, c.input)
		if got := outline(dumps); got != c.want {
			t.Errorf("%q:\n got %q\nwant %q", c.input, got, c.want)
		} else if got != "" && (dumps[0].Walks[0].Exception.Type != c.class || len(dumps[0].Problems) != 1) {
			t.Errorf("%q: %+v", c.input, dumps[0])
		}
	}
	whole := "org.biojava.util.Bad.ParseError: [Ljava.lang.String; is no java.util.List\n\tat a.Helper.a(Shop.java:1)\n"
	if d := read(t, whole)[0]; d.Problems != nil || len(d.Walks[0].Frames) != 1 {
		t.Errorf("%+v", d)
	}
}

func TestCutShort(t *testing.T) {
	for _, end := range []string{"\tat com.acme.Sh", "Caused by: java.io.IOException"} {
		if dumps := read(t, "a.AError\n"+at("a")+end); !dumps[0].Truncated {
			t.Errorf("a trace that ends in %q is not truncated", end)
		}
	}
}

func overflow() string {
	return "Exception in thread \"main\" java.lang.StackOverflowError\n" + strings.Repeat(at("a", "b"), 125_000)
}

func TestOverflow(t *testing.T) {
	d := read(t, overflow())[0]
	if d.Symptom != native.SymptomStackOverflow || len(d.Walks[0].Frames) != 250_000 {
		t.Errorf("%s, %d frames", d.Symptom, len(d.Walks[0].Frames))
	}
}

func TestRestoringIsBounded(t *testing.T) {
	d := read(t, "a.AError\n"+strings.Repeat(at("a"), 1000)+strings.Repeat("Caused by: a.BError\n\t... 1000 more\n", 20_000)+"Caused by: a.RootError\n"+at("z"))[0]
	frames := 0
	for _, c := range d.Walks[0].Causes {
		frames += len(c.Frames)
	}
	if root := d.Walks[0].RootCause(); frames > 100_000 || len(d.Problems) != 2 || root.Type != "a.RootError" {
		t.Errorf("%d frames, root cause %s, problems %q", frames, root.Type, d.Problems)
	}
}

func FuzzRead(f *testing.F) {
	data, err := os.ReadFile("testdata/server.log")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(data))
	f.Add("1 a.AError\n2 a.BError\n1 " + at("a") + "2 Wrapped by: a.C\n2 \t... 3 more\nOriginal Stack Trace:\n")
	f.Fuzz(func(t *testing.T, input string) {
		for _, d := range read(t, input) {
			if len(d.Walks) != 1 || !d.Walks[0].Failing {
				t.Errorf("%+v", d)
			}
		}
	})
}

func BenchmarkOverflow(b *testing.B) {
	data := []byte(overflow())
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		text.ReadAll(data, exception.Format())
	}
}
