package bytecode_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/triage/triage/native/internal/jvm/bytecode"
	"github.com/triage/triage/native/internal/jvm/classfile"
)

// A generator writes random Java or Kotlin methods that call inside() within finally
// blocks and outside() elsewhere, so each call's name says what it is.
type generator struct {
	*rand.Rand
	names  int
	kotlin bool
}

type scope struct {
	depth             int
	inFinally, inLoop bool
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("v", g.names)
}

// In Kotlin, the call with an argument suspends.
func (g *generator) call(s scope) string {
	arguments := "();"
	if g.kotlin && g.IntN(2) == 0 {
		arguments = "(n);"
	}
	if s.inFinally {
		return "inside" + arguments
	}
	return "outside" + arguments
}

func (g *generator) either(java, kotlin string) string {
	if g.kotlin {
		return kotlin
	}
	return java
}

// block may end abruptly, and the statement around it is guarded, so that no code is unreachable.
func (g *generator) block(s scope) string {
	s.depth++
	var statements []string
	for range g.IntN(3) {
		statements = append(statements, g.statement(s))
	}
	exits := []string{"return 1;", g.either("throw new Error();", "throw Error();"), "return n;"}
	if s.inLoop {
		exits = append(exits, "break;", "continue;")
	}
	if g.IntN(4) == 0 {
		statements = append(statements, exits[g.IntN(len(exits))])
	}
	return "{ " + strings.Join(statements, " ") + " }"
}

func (g *generator) catch(class string) string {
	name := g.name()
	return " catch (" + g.either(class+" "+name, name+": "+class) + ") "
}

func (g *generator) statement(s scope) string {
	if s.depth > 3 || g.IntN(3) == 0 {
		return g.call(s)
	}
	finally, loop := s, s
	finally.inFinally, loop.inLoop = true, true
	// The first call gives the compiler something to protect.
	try := "try { " + g.call(s) + g.either("", "if (n != 8) ") + g.block(s) + " }"
	var text string
	kinds := 13
	if g.kotlin {
		kinds = 7
	}
	switch g.IntN(kinds) {
	case 0, 1, 2:
		text = try + " finally " + g.block(finally)
	case 3:
		text = try + g.catch("RuntimeException") + g.block(s) + " finally " + g.block(finally)
	case 4:
		text = try + g.catch("Throwable") + g.block(s)
	case 5:
		text = "while (n-- > 0) " + g.block(loop)
	case 8:
		text = "switch (n) { case 1: if (n > 0) " + g.block(s) + " break; case 2: case 900: " + g.call(s) + " default: " + g.call(s) + " break; }"
	case 7:
		text = "synchronized (lock) " + g.block(s)
	case 6:
		text = "if (n > 1) " + g.block(s) + " else " + g.block(s)
	case 9:
		text = "try (java.io.StringReader " + g.name() + " = reader) { " + g.call(s) + " }"
	case 11:
		text = "try (java.io.StringReader " + g.name() + " = reader; java.io.StringReader " + g.name() + " = reader) { " + g.call(s) + g.block(s) + " }"
	case 10:
		text = fmt.Sprintf(`{ long %[1]s = n; Runnable %[2]s = () -> {}; %[2]s.run(); lock = "" + %[1]s; %[3]s }`, g.name(), g.name(), g.call(s))
	default:
		text = "for (int " + g.name() + " = 0; n < 3; n++) " + g.block(loop)
	}
	if g.IntN(4) == 0 && s.inFinally && strings.HasPrefix(text, "while") {
		return text + ";"
	}
	return "if (n != 7) { " + text + " };"
}

func TestCompiledFinallyBlocks(t *testing.T) {
	for _, command := range [][]string{{"javac", "-J-XX:TieredStopAtLevel=1"}, {"ecj", "-11", "-proc:none"}, {"kotlinc"}} {
		t.Run(command[0], func(t *testing.T) { checkCompiler(t, command[0], command[1:]) })
	}
}

func checkCompiler(t *testing.T, compiler string, flags []string) {
	if _, err := exec.LookPath(compiler); err != nil || testing.Short() {
		t.Skip("needs " + compiler)
	}
	g := generator{Rand: rand.New(rand.NewPCG(7, 8)), kotlin: compiler == "kotlinc"}
	bodies := map[string]string{}
	source := g.either("class T { static Object lock; static java.io.StringReader reader; static void inside() {} static void outside() {}\n",
		"class T { var n = 0; fun inside() {}; fun outside() {}; suspend fun inside(n: Int) {}; suspend fun outside(n: Int) {}\n")
	methods, allowedMisses := 300, 0
	if g.kotlin {
		// Its optimiser can make copies differ, where one returns through other finally blocks.
		methods, allowedMisses = 120, 2
	}
	for i := range methods {
		name := fmt.Sprint("m", i)
		bodies[name] = g.statement(scope{}) + g.statement(scope{}) + " outside(); return 0;"
		source += g.either("static int "+name+"(int n)", "suspend fun "+name+"(text: String): Int") + " { " + bodies[name] + " }\n"
	}
	dir := t.TempDir()
	path := filepath.Join(dir, g.either("T.java", "T.kt"))
	if err := os.WriteFile(path, []byte(source+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(compiler, append(flags, "-nowarn", "-d", dir, path)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %.2000s", err, out)
	}
	data, err := os.ReadFile(filepath.Join(dir, "T.class"))
	if err != nil {
		t.Fatal(err)
	}
	class, err := classfile.Parse(data)
	if err != nil {
		t.Fatal(err)
	}

	calls := map[bool]int{}
	for _, m := range class.Methods {
		ranges := bytecode.FinallyRanges(m.Code, m.Handlers, bytecode.ClassFile)
		code, _ := bytecode.Decode(m.Code, bytecode.ClassFile)
		for _, in := range code {
			name := class.CalledName(in.Operand)
			resourceOnly := name == "close" && !strings.Contains(bodies[m.Name], "finally")
			if !in.IsCall() || name != "inside" && name != "outside" && !resourceOnly {
				continue
			}
			calls[name == "inside"]++
			if ranges.Contains(in.PC) == (name == "inside") {
				continue
			}
			if name == "inside" && allowedMisses > 0 {
				allowedMisses--
			} else {
				t.Errorf("%s: wrong about %s() at %d in: %s", m.Name, name, in.PC, bodies[m.Name])
			}
			break
		}
	}
	if calls[true] < 300 || calls[false] < 300 {
		t.Errorf("only %v calls were checked", calls)
	}
	t.Logf("%d calls inside finally blocks, %d outside", calls[true], calls[false])
}
