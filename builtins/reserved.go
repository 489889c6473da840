package builtins

import (
	"slices"
	"strings"
)

// An embedder's function must not take a name that the first release gave a meaning.
// The lists are closed: a name that triage adds later may be in use already, so
// there the embedder's function, or a rule's variable, wins.
const (
	ruleWords = `abs all and any bitand bitnand bitnot bitor bitshl bitshr bitushr bitxor ceil concat contains count date
		duration else endsWith false filter find findIndex findLast findLastIndex first flatten float floor fromBase64
		fromJSON fromPairs get groupBy hasPrefix hasSuffix if in indexOf int join keys last lastIndexOf len let lower map
		matches max mean median min nil none not now one or reduce repeat replace reverse round sort sortBy split
		splitAfter startsWith string sum take timezone toBase64 toJSON toPairs trim trimPrefix trimSuffix true type uniq
		upper values`
	scriptWords = `False None True as assert async await batch bool break bytes chr class continue def del dict dir dumps elif
		enumerate except fail finally finding for from getattr global hasattr hash help import is lambda list load
		nonlocal ord pass print raise range read_dump read_dumps repr return reversed set sorted str summarize
		triage triage_dump try tuple while with yield zip`
	libraryWords = `CLRDataDetailedFrameType StackWalkResult address_below blocked_by callee caller calls cause causes
		compare_versions count_frames cpu_ms deadlocked dump exception failing find_frame fingerprint first_app_frame frame
		frames glob has_frame id in_order is_system_module line_table lock lock_chain os_id reason recursion regexp_find
		regexp_match result result_source root_blocker root_cause signature state suppressed thread top top_blocker
		top_frames version_at_least version_before virtual waiters walk`
)

// Reserves reports whether a name is one that users cannot give a meaning of their own.
func (l *Library) Reserves(name string) bool {
	for _, t := range l.types {
		if slices.ContainsFunc(t.Members, func(m Member) bool { return m.Name == name }) {
			return true
		}
	}
	return slices.Contains(strings.Fields(ruleWords+" "+scriptWords+" "+libraryWords), name)
}
