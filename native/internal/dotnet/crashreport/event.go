package crashreport

import (
	"slices"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
)

// finish says what happened to the process, from the thread that crashed.
func (r *reader) finish() {
	d := r.dump
	if len(d.Walks) == 0 {
		d.Walks, r.threads = []native.Walk{{ResultSource: native.SourceInferred}}, []thread{{}}
	}
	if launcher := slices.IndexFunc(r.threads, func(th thread) bool { return th.launchedDump }); r.oldSchema && launcher >= 0 {
		for i := range d.Walks {
			d.Walks[i].Failing = i == launcher
		}
	}
	w, th := &d.Walks[d.Focus()], &r.threads[d.Focus()]
	d.Signal = r.signal(th)
	if !w.Failing {
		// A report that was cut short may have lost the thread that crashed.
		d.Event = native.EventSnapshot
		if d.Truncated || r.exceptionType != "" {
			d.Event = native.EventCrash
		}
		return
	}
	if th.hresult != 0 {
		clr.SetHResult(d, th.hresult)
	}
	clr.SetFailure(d, w, clr.Ending{Signalled: th.signalled || d.Signal != "", FaultModule: th.faultModule, FailFast: th.failFast})
}

// signal decodes ExceptionType, which names none for a thread that has an exception.
func (r *reader) signal(th *thread) string {
	switch r.exceptionType {
	case "0x20000000":
		return "SIGSEGV"
	case "0x30000000":
		// .NET 6 also writes this for any signal that it has no code for.
		if !r.oldSchema || !th.signalled {
			return "SIGABRT"
		}
	case "0x50000000":
		return "SIGILL"
	case "0x60000000":
		return "SIGBUS"
	case "0x70000000":
		return "SIGFPE"
	case "0x03000000":
		return "SIGTRAP"
	case "0x02000000":
		return "SIGTERM"
	}
	if th.aborted {
		return "SIGABRT"
	}
	return ""
}
