package sysdump

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/triage/triage/native/internal/elfcore"
	"github.com/triage/triage/native/internal/platform"
)

// headSize is enough to tell the kinds of dump apart.
const headSize = 64

// Sniff reports whether head, a file's first 4 KiB, opens a process dump of any
// kind. [Read] refuses the unsupported kinds by name.
func Sniff(head []byte) bool { return elfcore.IsCore(head) || otherKind(head) != "" }

func otherKind(head []byte) string {
	if len(head) < 16 {
		return ""
	}
	const machOCore = 4
	isMachOCore := func(order binary.ByteOrder) bool {
		return order.Uint32(head)&^1 == 0xFEEDFACE && order.Uint32(head[12:]) == machOCore
	}
	first, second := binary.BigEndian.Uint32(head), binary.BigEndian.Uint32(head[4:])
	switch {
	case bytes.HasPrefix(head, []byte("MDMP\x93\xA7")):
		return "a Windows minidump"
	case isMachOCore(binary.LittleEndian) || isMachOCore(binary.BigEndian):
		return "a macOS (Mach-O) core"
	case second == 0x0FEEDDB1 || second == 0x0FEEDDB2:
		return "an AIX core"
	// "DR1 " and "DR2 " in EBCDIC, and then the address space's kind and number, which text never has.
	case (first == 0xC4D9F140 || first == 0xC4D9F240) && bytes.IndexByte(head, 0) >= 0:
		return "a z/OS dump"
	}
	return ""
}

const (
	giveForOpenJ9  = "the javacore, or the output of jdmpview's !stack or info thread"
	giveForHotSpot = "the hs_err file, or the output of jhsdb jstack"
	giveForDotnet  = "the crash report (DOTNET_EnableCrashReport=1), or the output of clrstack -all in dotnet-dump analyze"
	giveForAny     = "For OpenJ9 give " + giveForOpenJ9 + "; for HotSpot, " + giveForHotSpot + "; for .NET, " + giveForDotnet
)

func refuseKind(head []byte) error {
	if kind := otherKind(head); kind != "" {
		return fmt.Errorf("this is %s, and triage reads only OpenJ9's Linux (ELF) system dumps. %s", kind, giveForAny)
	}
	return nil
}

func hasLibrary(core *elfcore.Core, prefix string) bool {
	return slices.ContainsFunc(core.Files, func(f elfcore.MappedFile) bool {
		return strings.HasPrefix(platform.BaseName(f.Path), prefix)
	})
}

func hasOpenJ9(core *elfcore.Core) bool { return hasLibrary(core, "libj9vm") }

// refuseRuntime refuses the core of a runtime that triage reads in other forms.
func refuseRuntime(core *elfcore.Core) error {
	switch {
	// OpenJ9 has a libjvm.so too.
	case hasOpenJ9(core):
	case hasLibrary(core, "libjvm.so"):
		return errors.New("this is a core of HotSpot, not an OpenJ9 system dump; give " + giveForHotSpot)
	case hasLibrary(core, "libcoreclr.so"):
		return errors.New("this is a core of .NET, not an OpenJ9 system dump; give " + giveForDotnet)
	}
	return nil
}

var errForeign = errors.New("no OpenJ9 VM is in it")

// refuseProgram is the error for a core with no sign of any runtime.
func refuseProgram(core *elfcore.Core) error {
	what := "this core"
	if len(core.Files) > 0 {
		what = fmt.Sprintf("this core of %.100q", platform.BaseName(core.Files[0].Path))
	}
	if core.Truncated() {
		return fmt.Errorf("%s is cut short, at %d of its %d bytes, and %w so far. %s", what, core.Size, core.FullSize, errForeign, giveForAny)
	}
	return fmt.Errorf("%s is not an OpenJ9 system dump: %w. %s", what, errForeign, giveForAny)
}
