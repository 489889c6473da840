// Package rules loads, checks and matches YAML rule files whose conditions are
// written in the expr language.
//
// A program that embeds the engine needs only [Severity] from here; the engine
// loads rule files by itself. The rest is for applying rules alone, with no
// scripts, signatures or groups. A dump's in_app, signature and fingerprint are
// then as the caller left them.
//
// [Load] turns sources into a [Set] and reports every mistake as a [Problem].
// [Set.Match] applies the set to a dump. [Set.Check] adds warnings about rules
// that load but are probably wrong, and [Rule.Explain] shows why a condition
// holds or fails. [ReadSettings] reads the project file with the same YAML walker.
package rules
