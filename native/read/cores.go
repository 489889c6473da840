package read

import (
	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/dotnet/coredump"
	"github.com/triage/triage/native/internal/hotspot/vmcore"
	"github.com/triage/triage/native/internal/openj9/sysdump"
	"github.com/triage/triage/native/internal/text"
)

// coreReaders lists the readers of process dumps. OpenJ9 comes before HotSpot,
// as it has a libjvm.so too.
func (r *Reader) coreReaders() core.Readers {
	return core.Readers{
		sysdump.Reader(),
		vmcore.Reader(),
		vmcore.OtherProcessors(),
		coredump.Reader(r.dotnetSymbols),
		sysdump.LastResort(),
	}.WithSymbols(r.coreSymbols)
}

func (j *job) readCore(in input, p *peeked, t *tally) (err error) {
	var d *native.Dump
	if in.at != nil {
		d, err = j.coreReaders().Read(j.ctx, in.at, in.stored())
	} else {
		j.budget.inSystemDump = true
		defer func() { j.budget.inSystemDump = false }()
		d, err = j.coreReaders().ReadStream(j.ctx, p)
	}
	if broken := p.failed(); broken != nil {
		if d == nil {
			return broken
		}
		err = markCut(d, broken)
	}
	if d != nil {
		j.found(t, d, 0, text.Pending{})
	}
	return err
}
