package engine_test

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine"
	"github.com/triage/triage/native"
)

// An embedder's function is declared once. Here a rule and a script both call
// it, on a walk that comes from memory.
func Example_builtin() {
	team := builtins.Func{
		Name: "team",
		Args: []string{"frame"},
		Doc:  "The team that owns the frame's code.",
		Go: func(f *native.Frame) string {
			if strings.HasPrefix(f.Function, "com.acme.pay.") {
				return "payments"
			}
			return "platform"
		},
	}
	e, err := engine.New(engine.Options{NoBundled: true, Rules: []string{"testdata/embed"}, Builtins: []builtins.Func{team}})
	if err != nil {
		log.Fatal(err)
	}
	dumps := []*native.Dump{{Source: "memory", Walks: []native.Walk{{
		Thread:  "worker-1",
		Failing: true,
		Frames:  []native.Frame{{Function: "com.acme.pay.Card.charge"}, {Function: "com.acme.web.Server.serve"}},
	}}}}
	_, err = e.RunDumps(context.Background(), slices.Values(dumps), engine.RunOptions{
		Stream: func(f engine.Finding) error {
			_, err := fmt.Printf("%s on %s: %s\n", f.Rule, f.Thread, f.Message)
			return err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// payments-crash on worker-1: payments owns com.acme.pay.Card.charge
	// teams on worker-1: payments, platform
}
