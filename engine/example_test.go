package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/rules"
)

func Example() {
	e, err := engine.New(engine.Options{
		NoBundled:  true,
		Conditions: []string{"result == STACK_CORRUPT && any(frames, .type == FINALLY)"},
	})
	if err != nil {
		log.Fatal(err)
	}
	report, err := e.Run(context.Background(), []string{"../testdata/demo"}, engine.RunOptions{FailOn: rules.Error})
	if err != nil {
		log.Fatal(err)
	}
	for _, group := range report.Groups {
		fmt.Println(group.Status, group.Count, group.Sightings[0].Thread)
	}
	fmt.Println("failing:", report.Summary.Failing)
	// Output:
	// new 1 checkout-1
	// failing: 1
}
