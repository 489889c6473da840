package read

import (
	"github.com/triage/triage/native/internal/death"
	"github.com/triage/triage/native/internal/dotnet"
	"github.com/triage/triage/native/internal/hotspot/hserr"
	"github.com/triage/triage/native/internal/jsonl"
	"github.com/triage/triage/native/internal/jvm/exception"
	"github.com/triage/triage/native/internal/jvm/threaddump"
	"github.com/triage/triage/native/internal/openj9/console"
	"github.com/triage/triage/native/internal/openj9/javacore"
	"github.com/triage/triage/native/internal/openj9/jdmpview"
	"github.com/triage/triage/native/internal/testresult"
	"github.com/triage/triage/native/internal/text"
)

// textFormats lists the text readers. Where two would begin at one line, the
// earlier is asked first.
func (r *Reader) textFormats() []text.Format {
	formats := []text.Format{reportFormat()}
	if len(r.lineFormats) > 0 {
		formats = append(formats, text.UserFormat(r.lineFormats))
	}
	formats = append(formats, jsonl.Format(), testresult.Format())
	formats = append(formats, javacore.Format(), jdmpview.Format(), console.Format())
	formats = append(formats, hserr.Format())
	formats = append(formats, threaddump.Formats()...)
	formats = append(formats, dotnet.Formats(r.dotnetSymbols)...)
	formats = append(formats, death.Format(), exception.Format())
	return formats
}
