// Package engine runs rules and scripts over dumps, and sorts what they find
// into groups, known and new. It is the API for programs that embed triage.
//
// [New] loads the rules and scripts. [Engine.Run] reads files and
// [Engine.RunDumps] takes dumps from memory; both give a [Report], which the
// subpackage report writes in each output format.
//
// Most programs need no more. [Check], [Init], [Engine.Test], [Engine.Draft],
// [Engine.Reference], [Explainer] and [Session] are the commands for authors of
// rules, without the terminal, for an editor or for a program whose own builtins
// the triage command does not know. The wording of their text may change.
package engine
