package engine

import (
	"testing"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/judge"
	"github.com/triage/triage/engine/internal/script"
)

// New takes the bundled scripts as vetted.
func TestBundledScriptsPassTheChecks(t *testing.T) {
	p, errs := judge.LoadPack(script.Host{Lib: builtins.Standard()}, bundledRuleFiles(), nil)
	if len(errs) > 0 || len(p.Warnings) > 0 || len(p.Scripts) == 0 {
		t.Errorf("%d scripts, errors %v, warnings %v", len(p.Scripts), errs, p.Warnings)
	}
}
