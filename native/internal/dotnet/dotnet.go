// Package dotnet gathers the readers of .NET's crash reports, debugger output
// and exception text, and ties them to the user's symbols.
//
// The formats are crashreport, sos, console and, in stackreport.go, dotnet-stack's.
// They share clr for names and frame types. Package symbols finds lines and handlers,
// through assembly and pdb, which both rest on metadata.
package dotnet

import (
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/console"
	"github.com/triage/triage/native/internal/dotnet/crashreport"
	"github.com/triage/triage/native/internal/dotnet/sos"
	"github.com/triage/triage/native/internal/dotnet/symbols"
	"github.com/triage/triage/native/internal/text"
)

// Symbols is a set of DLLs and PDBs. A nil *Symbols is none.
type Symbols = symbols.Index

// OpenSymbols returns the DLLs and PDBs under paths. A missing path is an error.
func OpenSymbols(paths []string) (*Symbols, error) { return symbols.Open(paths) }

// Formats returns the .NET readers.
func Formats(index *Symbols) []text.Format {
	return []text.Format{
		crashreport.Format(index),
		withTypes(sos.Format(), index),
		stackReportFormat(),
		withTypes(console.Format(), index),
	}
}

// withTypes has the symbols classify the frames that a format reads with file and line.
func withTypes(format text.Format, index *Symbols) text.Format {
	read := format.Read
	format.Read = func(in *text.Lines) (*native.Dump, error) {
		d, err := read(in)
		if d != nil {
			index.Classify(d)
		}
		return d, err
	}
	return format
}
