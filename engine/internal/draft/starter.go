package draft

import "embed"

// Starter holds a project file, starter/project.yaml, and a folder of rules,
// starter/rules, whose tests pass.
//
//go:embed starter
var Starter embed.FS
