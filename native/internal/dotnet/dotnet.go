// Package dotnet gathers the readers of .NET's crash reports, debugger output
// and exception text, and ties them to the user's symbols.
//
// Each format has a package: crashreport, sos, stackreport and console. They
// share clr for names and frame types. Package symbols finds lines and handlers,
// through assembly and pdb, which both rest on metadata.
package dotnet

import (
	"github.com/triage/triage/native/internal/dotnet/crashreport"
	"github.com/triage/triage/native/internal/dotnet/symbols"
	"github.com/triage/triage/native/internal/text"
)

// Symbols is a set of DLLs and PDBs. A nil *Symbols is none.
type Symbols = symbols.Index

// OpenSymbols returns the DLLs and PDBs under paths. A missing path is an error.
func OpenSymbols(paths []string) (*Symbols, error) { return symbols.Open(paths) }

// Formats returns the .NET readers.
func Formats(index *Symbols) []text.Format {
	return []text.Format{crashreport.Format(index)}
}
