// Package packs holds the bundled rules and scripts, which the engine loads
// unless it is told not to.
package packs

import "embed"

// FS holds rule files (*.yaml), scripts (*.star) and the scripts' tests
// (*_test.star), all at its root. Loading them in name order puts the more
// specific rule first.
//
//go:embed *.yaml *.star
var FS embed.FS
