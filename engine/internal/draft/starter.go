package draft

import "embed"

// Starter holds a project file, starter/project.yaml, a folder of rules,
// starter/rules, whose tests pass, and the schemas for editors in starter/editors.
// "go test ./rules -update" writes that of rule files.
//
//go:embed starter
var Starter embed.FS
