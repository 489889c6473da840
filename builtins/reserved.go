package builtins

import (
	"slices"
	"strings"
)

// An embedder's function must not take a name that either language, or the
// script host, already gives a meaning.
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
)

func isReserved(name string) bool {
	return slices.Contains(strings.Fields(ruleWords+" "+scriptWords), name)
}
