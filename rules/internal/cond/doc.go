// Package cond compiles rules' conditions and templates.
//
// Text goes through these stages:
//
//   - expr parses it (parse.go).
//   - The checker gives every node an exact type from the builtins table
//     (check*.go). expr's own types lose the elements of lists and cannot tell
//     an enum from a number, so alone they would let a rule be silently false.
//   - The typed tree is turned back into an expr tree, in which fields are calls
//     and enums are ordinals. expr checks that, compiles it and runs it (emit.go).
//     A rule never holds a Go value that it could call a method on.
//   - Common parts are lowered to Go closures instead (lower*.go).
//
// The typed tree also gives the literals that an index needs (require.go),
// warnings (lint.go, truth.go) and explanations (explain.go). hint.go says what to
// write in place of a mistake.
package cond
