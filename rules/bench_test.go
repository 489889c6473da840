package rules

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/native"
)

func methodName(i int) string {
	return fmt.Sprintf("java.util.concurrent.pkg%d.Class%d.method%d", i%40, i/10, i)
}

// knownIssues returns the defining rule and count-1 rules of one shape, each on a rare method.
func knownIssues(count int, shape string) Source {
	all := []string{rule("corrupt-in-finally", "result == STACK_CORRUPT && any(frames, .type == FINALLY)")}
	for i := 1; i < count; i++ {
		all = append(all, rule(fmt.Sprint("bug-", i), fmt.Sprintf(shape, methodName(10_000+i*20))))
	}
	return ruleFile(all...)
}

var shapes = [][2]string{
	{"equal", `any(frames, .function == "%s")`},
	{"prefix", `any(frames, .function startsWith "%s")`},
	{"glob", `dump.event != "oom" && has_frame(frames, "*%s*")`},
	{"regexp", `any(frames, .function matches "%s$")`},
}

func BenchmarkLoad1000(b *testing.B) {
	lib := builtins.Standard()
	for _, shape := range shapes {
		b.Run(shape[0], func(b *testing.B) {
			source := knownIssues(1000, shape[1])
			b.ReportAllocs()
			for b.Loop() {
				Load(lib, source)
			}
		})
	}
}

// BenchmarkMatch times one walk of 40 frames.
func BenchmarkMatch(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 1))
	zipf := rand.NewZipf(r, 1.01, 1, 30_000)
	dumps := make([]*native.Dump, 64)
	for i := range dumps {
		frames := make([]native.Frame, 40)
		for j := range frames {
			frames[j].Function = methodName(int(zipf.Uint64()))
		}
		dumps[i] = &native.Dump{Walks: []native.Walk{{Frames: frames}}}
	}
	dumps[0].Walks[0].Result = native.ResultStackCorrupt
	for _, shape := range shapes {
		for _, count := range []int{10, 1000} {
			b.Run(fmt.Sprint(shape[0], "/", count), func(b *testing.B) {
				set, _ := bothWays(b, builtins.Standard(), knownIssues(count, shape[1]))
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					set.Match(dumps[i%len(dumps)], nil)
				}
			})
		}
	}
}
