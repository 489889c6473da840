package j9vm

import (
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/text"
)

// Remains is what J9RAS tells by itself. It lies at the start of a core and the
// blob near the end, so this is all that a core which is cut short may have.
type Remains struct {
	PID                  int
	OSName, ServiceLevel string
	DumpTimeMillis       int64
	Crashed              bool
}

// J9RAS states its version and length so that tools can read it without the
// blob. This is the layout of version 5 with 64-bit words.
const (
	rasVersionAt, rasMajorVersion = 16, 5
	rasLengthAt, rasLength        = 20, 920

	rasOSNameAt, rasOSNameSize = 248, 48
	rasCrashInfoAt             = 320
	rasPIDAt                   = 848
	rasServiceLevelAt          = 864
	rasDumpTimeAt              = 904
)

// ReadRemains reads the J9RAS structure at an address. What is missing stays
// empty, and so does all of it if the structure has another layout.
func ReadRemains(m *core.Memory, ras Address) Remains {
	if m.WordSize != 8 || m.Uint(ras+rasVersionAt, 4)>>16 != rasMajorVersion || m.Uint(ras+rasLengthAt, 4) != rasLength {
		return Remains{}
	}
	return Remains{
		PID:            int(int32(m.Pointer(ras + rasPIDAt))),
		OSName:         text.ModifiedUTF8(m.CString(ras+rasOSNameAt, rasOSNameSize)),
		ServiceLevel:   text.ModifiedUTF8(m.CString(m.Pointer(ras+rasServiceLevelAt), maxText)),
		DumpTimeMillis: int64(m.Uint(ras+rasDumpTimeAt, 8)),
		Crashed:        m.Pointer(ras+rasCrashInfoAt) != 0,
	}
}
