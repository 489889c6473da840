// Package engine runs rules and scripts over dumps, and sorts what they find
// into groups, known and new. It is the API for programs that embed triage.
//
// [New] loads the rules and scripts. [Engine.Run] reads files and
// [Engine.RunDumps] takes dumps from memory; both give a [Report], which the
// subpackage report writes in each output format.
package engine
