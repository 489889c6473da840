package core

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/triage/triage/native/internal/platform"
)

// headSize is enough to tell the kinds of dump apart.
const headSize = 64

// Sniff reports whether head, a file's first 4 KiB, opens a process dump of any
// kind. [Open] refuses the unsupported kinds by name.
func Sniff(head []byte) bool { return isELFCore(head) || otherKind(head) != "" }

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

// What to give in place of a core that cannot be read.
const (
	giveForOpenJ9  = "the javacore, or the output of jdmpview's !stack or info thread"
	GiveForHotSpot = "the hs_err file, or the output of jhsdb jstack"
	GiveForDotnet  = "the crash report (DOTNET_EnableCrashReport=1), or the output of clrstack -all in dotnet-dump analyze"
	giveForAny     = "For OpenJ9 give " + giveForOpenJ9 + "; for HotSpot, " + GiveForHotSpot + "; for .NET, " + GiveForDotnet
)

func refuseKind(head []byte) error {
	if kind := otherKind(head); kind != "" {
		return fmt.Errorf("this is %s, and triage reads only Linux (ELF) cores. %s", kind, giveForAny)
	}
	return nil
}

// ErrForeign is a [Reader]'s word that its runtime is not in a core.
var ErrForeign = errors.New("no JVM or .NET runtime is in it")

// refuseProgram is the error for a core with no sign of any runtime.
func refuseProgram(c *Core) error {
	what := "this core"
	if len(c.Files) > 0 {
		what = fmt.Sprintf("this core of %.100q", platform.BaseName(c.Files[0].Path))
	}
	if c.Truncated() {
		return fmt.Errorf("%s is cut short, at %d of its %d bytes, and %w so far. %s", what, c.Size, c.FullSize, ErrForeign, giveForAny)
	}
	return fmt.Errorf("%s cannot be read: %w. %s", what, ErrForeign, giveForAny)
}
