package judge

import (
	"fmt"
	"slices"

	"github.com/triage/triage/builtins"
	"github.com/triage/triage/engine/internal/outcome"
)

// isRegression is false for a version that cannot be compared, as nothing shows that it has the fix.
func (j *Judge) isRegression(s *outcome.Statement, version string) bool {
	return s.Issue.ID != "" && (builtins.HasFix(version, s.FixedIn) || builtins.HasFix(j.options.Release, s.FixedInRelease))
}

// ReleaseWarnings says so if a rule's fixed_in_release has no release to be held against.
func (j *Judge) ReleaseWarnings() []string {
	at := slices.IndexFunc(j.origins, func(o outcome.Origin) bool { return o.NeedsRelease && !o.Off })
	if _, isVersion := builtins.CompareVersions(j.options.Release, j.options.Release); at < 0 || isVersion {
		return nil
	}
	return []string{fmt.Sprintf("rule %s has fixed_in_release, and can show a regression only if --release gives a version, such as 2.4.0", j.origins[at].ID)}
}
