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

// A generator writes random Java methods that call inside() within finally
// blocks and outside() elsewhere, so each call's name says what it is.
type generator struct {
	*rand.Rand
	names int
}

type scope struct {
	depth             int
	inFinally, inLoop bool
}

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("v", g.names)
}

func (s scope) call() string {
	if s.inFinally {
		return "inside();"
	}
	return "outside();"
}

// block may end abruptly, and the statement around it is guarded, so that no code is unreachable.
func (g *generator) block(s scope) string {
	s.depth++
	var statements []string
	for range g.IntN(3) {
		statements = append(statements, g.statement(s))
	}
	exits := []string{"return 1;", "throw new Error();", "return n;"}
	if s.inLoop {
		exits = append(exits, "break;", "continue;")
	}
	if g.IntN(4) == 0 {
		statements = append(statements, exits[g.IntN(len(exits))])
	}
	return "{ " + strings.Join(statements, " ") + " }"
}

func (g *generator) statement(s scope) string {
	if s.depth > 3 || g.IntN(3) == 0 {
		return s.call()
	}
	finally, loop := s, s
	finally.inFinally, loop.inLoop = true, true
	// The first call gives the compiler something to protect.
	try := "try { " + s.call() + g.block(s) + " }"
	var text string
	switch g.IntN(12) {
	case 0, 1, 2:
		text = try + " finally " + g.block(finally)
	case 3:
		text = try + " catch (RuntimeException " + g.name() + ") " + g.block(s) + " finally " + g.block(finally)
	case 4:
		text = try + " catch (Throwable " + g.name() + ") " + g.block(s)
	case 5:
		text = "while (n-- > 0) " + g.block(loop)
	case 6:
		text = "switch (n) { case 1: if (n > 0) " + g.block(s) + " break; case 2: case 900: " + s.call() + " default: " + s.call() + " break; }"
	case 7:
		text = "synchronized (lock) " + g.block(s)
	case 8:
		text = "if (n > 1) " + g.block(s) + " else " + g.block(s)
	case 9:
		text = "try (java.io.StringReader " + g.name() + " = reader) { " + s.call() + " }"
	case 10:
		text = fmt.Sprintf(`{ long %[1]s = n; Runnable %[2]s = () -> {}; %[2]s.run(); lock = "" + %[1]s; %[3]s }`, g.name(), g.name(), s.call())
	default:
		text = "for (int " + g.name() + " = 0; n < 3; n++) " + g.block(loop)
	}
	return "if (n != 7) { " + text + " }"
}

func TestCompiledFinallyBlocks(t *testing.T) {
	if _, err := exec.LookPath("javac"); err != nil || testing.Short() {
		t.Skip("needs javac")
	}
	g := generator{Rand: rand.New(rand.NewPCG(7, 8))}
	bodies := map[string]string{}
	source := "class T { static Object lock; static java.io.StringReader reader; static void inside() {} static void outside() {}\n"
	for i := range 120 {
		name := fmt.Sprint("m", i)
		bodies[name] = g.statement(scope{}) + g.statement(scope{}) + " outside(); return 0;"
		source += "static int " + name + "(int n) { " + bodies[name] + " }\n"
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "T.java"), []byte(source+"}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("javac", "-nowarn", "-J-XX:TieredStopAtLevel=1", filepath.Join(dir, "T.java")).CombinedOutput(); err != nil {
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
			if ranges.Contains(in.PC) != (name == "inside") {
				t.Errorf("%s: wrong about %s() at %d in: %s", m.Name, name, in.PC, bodies[m.Name])
				break
			}
		}
	}
	if calls[true] < 300 || calls[false] < 300 {
		t.Errorf("only %v calls were checked", calls)
	}
	t.Logf("%d calls inside finally blocks, %d outside", calls[true], calls[false])
}
