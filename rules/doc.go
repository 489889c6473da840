// Package rules loads, checks and matches YAML rule files whose conditions are
// written in the expr language.
//
// [Load] turns sources into a [Set] and reports every mistake as a [Problem].
// [Set.Match] applies the set to a dump. [Set.Check] adds warnings about rules
// that load but are probably wrong, and [Rule.Explain] shows why a condition
// holds or fails.
package rules
