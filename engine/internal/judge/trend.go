package judge

import (
	"github.com/triage/triage/engine/internal/outcome"
	"github.com/triage/triage/rules"
)

// TrendStatement returns the warning about a group's trend, unless it has none or the users turned that off.
func (j *Judge) TrendStatement(past *outcome.Past) (outcome.Statement, bool) {
	s := outcome.Statement{Rule: string(past.Trend), Severity: rules.Warning, Message: past.Why, Origin: outcome.NoOrigin}
	s.Severity = j.severity(&s)
	return s, past.Trend != "" && !j.isOff(s.Rule, false)
}
