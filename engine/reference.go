package engine

import "github.com/triage/triage/engine/internal/reference"

// Reference returns, as text, the reference for the field, enum or builtin of
// that name or, if the name is empty, for all. It covers [Options].Builtins too.
func (e *Engine) Reference(name string) (string, error) { return reference.Text(e.host.Lib, name) }
