package dotnet

import (
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
	"github.com/triage/triage/native/internal/text"
)

const sample = `# Sample from nettrace file
Thread (0x1F):
  [Native Frames]
  System.Private.CoreLib.il!System.Threading.Tasks.Task` + "`" + `1[System.__Canon].GetResultCore(bool)
Done! Took (3 s)
  Shop!Shop.Cart+<Pay>d__2.MoveNext()
  ?!?
  Anonymously Hosted DynamicMethods Assembly!dynamicClass.lambda_method7(pMT: 00007FF7,class System.Object)

Thread (0x20):
  System.Private.CoreLib.il!System.Threading.Thread.StartCallback()
`

func TestStackReport(t *testing.T) {
	dumps, _ := text.ReadAll([]byte(sample+sample[:len(sample)-2]), stackReportFormat())
	if len(dumps) != 2 || dumps[0].Truncated || !dumps[1].Truncated || len(dumps[0].Walks) != 2 {
		t.Fatalf("%+v", dumps)
	}
	d := dumps[0]
	const want = "([Native Frames]=TRANSITION_TO_UNMANAGED) System.Threading.Tasks.Task.GetResultCore Shop.Cart.Pay ? lambda_method"
	if got := dlltest.Sketch(d.Walks[0].Frames); got != want {
		t.Error(got)
	}
	if w := d.Walks[1]; d.Event != native.EventSnapshot || w.OSID != 32 || w.Failing || w.Frames[0].Module != "System.Private.CoreLib" || w.Frames[0].Type != native.FrameThreadStart {
		t.Errorf("%+v", w)
	}
}

func TestThreadLineAloneIsNoDump(t *testing.T) {
	if dumps, _ := text.ReadAll([]byte("Thread (0x1F):\n  #0 main () at a.c:3\n"), stackReportFormat()); len(dumps) > 0 {
		t.Errorf("%+v", dumps[0])
	}
}

func FuzzStackReport(f *testing.F) {
	f.Add(sample)
	f.Add(strings.ReplaceAll(sample, "\n", "\n[web] "))
	f.Fuzz(func(t *testing.T, input string) {
		dumps, _ := text.ReadAll([]byte(input), stackReportFormat())
		for _, d := range dumps {
			if len(d.Walks) == 0 {
				t.Error("a dump without a walk")
			}
		}
	})
}
