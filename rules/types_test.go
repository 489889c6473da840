package rules

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/triage/triage/builtins"
)

// TestWhateverLoadsIsWellTyped grows expressions at random from those that
// loaded before. None may fail inside expr, whose messages are in Go's terms.
func TestWhateverLoadsIsWellTyped(t *testing.T) {
	parts := strings.Split(`nil;1;0;-1;2.5;"a";"";true;[];{};frames;top;result;NONE;thread;cpu_ms;dump;dump.attrs;dump.problems;causes;dump.walks;b"ab";`+
		`find(frames, .inlined);first(frames);findIndex(frames, .hidden);first(dump.files);StackWalkResult.values();line_table("00").entries`, ";")
	forms := strings.Split(`@ == @;@ != @;@ < @;@ + @;@ - @;@ * @;@ / @;@ % @;@ ** @;-@;!@;@ && @;@ in @;@ contains @;@ matches @;@ ?? @;@ .. @;(@ ? @ : @);[@];[@, @];{a: @};`+
		`@[@];@?.[@];@[@:];@.a;@.line;@?.line;@?.frames;@.name;@?.type;@.failing;(let v = @; [v, v]);len(@);first(@);last(@);get(@, @);take(@, @);reverse(@);uniq(@);concat(@, @);`+
		`flatten(@);sort(@);min(@);max(@, @);keys(@);values(@);abs(@);int(@);float(@);string(@);upper(@);split(@, @);join(@);mean(@);median(@);round(@);bitand(@, @);repeat(@, @);`+
		`map(@, #);map(@, @);map(@, [#]);map(@, #?.line);map(@, # ?? @);filter(@, # == @);filter(@, # != nil);find(@, # > @);any(@, # in @);count(@);sum(@);sum(@, .line);groupBy(@, #);groupBy(@, .type);`+
		`sortBy(@, #);reduce(@, #acc + #);reduce(@, #, @);reduce(@, concat(#acc, [#]), @);map(@, let w = #; w);has_frame(@, @);top_frames(@, @);waiters(@, @);glob(@, @)`, ";")
	lib, r, loaded := builtins.Standard(), rand.New(rand.NewPCG(3, 4)), 0
	for range 5000 {
		text := forms[r.IntN(len(forms))]
		for strings.Contains(text, "@") {
			text = strings.Replace(text, "@", "("+parts[min(r.IntN(len(parts)), r.IntN(len(parts)), r.IntN(len(parts)))]+")", 1)
		}
		condition := "string(" + text + `) != "?"`
		_, problems := Load(lib, Inline("r", condition))
		var said string
		if problems != nil {
			said = problems[0].Message
		} else {
			tuned, plain := bothWays(t, lib, Inline("r", condition))
			hits := tuned.Match(sampleDump(), nil)
			sameHits(t, hits, plain.Match(sampleDump(), nil))
			for _, hit := range hits {
				if hit.Err != nil {
					said += hit.Err.Error()
				}
			}
			loaded++
			if len(text) < 100 && said == "" && !strings.Contains(text, "let") {
				parts = append(parts, text)
			}
		}
		for _, internal := range []string{"interface", "reflect", "panic", "runtime error", "mismatched", "cannot use", "native.", "goroutine"} {
			if strings.Contains(said, internal) {
				t.Errorf("%s: %.200s", text, said)
			}
		}
	}
	if loaded < 500 {
		t.Errorf("only %d expressions loaded", loaded)
	}
}
