package report

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/engine"
	"github.com/triage/triage/rules"
)

func TestWriteFindingAgreesWithTheStructTags(t *testing.T) {
	for _, f := range []engine.Finding{
		{Severity: rules.Info},
		{Rule: "r", Severity: rules.Error, Message: "a \"b\"\n\xff", Source: `c:\d`, Line: 7, Thread: "é", Fingerprint: "v1:0", Status: engine.StatusKnown, Issue: "X-1"},
	} {
		var got strings.Builder
		want, err := json.Marshal(f, jsontext.AllowInvalidUTF8(true))
		if err != nil || WriteFinding(&got, &f) != nil || got.String() != string(want)+"\n" {
			t.Errorf("got %s, want %s, %v", &got, want, err)
		}
	}
}
