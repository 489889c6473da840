package javacore

import (
	"strconv"
	"strings"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

// A header gathers the title, the crash's facts and the VM's own description.
type header struct {
	dump     *native.Dump
	event    openj9.Event
	hasEvent bool
	// The Classic VM gives a signal in place of an event. It and the state word
	// are named last, once the system and the release are known.
	classicSignal int
	vmState       string
	local, utc    time.Time
	options       []string
}

func (h *header) line(tag, rest string) {
	d := h.dump
	_, value, _ := strings.Cut(rest, ":")
	value = strings.TrimSpace(value)
	switch tag {
	case "1TISIGINFO":
		h.title(rest)
	case "1TIDATETIME":
		h.local, _ = openj9.FindTime(rest)
	case "1TIDATETIMEUTC":
		h.utc, _ = openj9.FindTime(rest)
	case "1TIFILENAME":
		if value != "" {
			d.Files, d.PID = []string{strings.Clone(value)}, openj9.PIDOfFile(value)
		}
	case "1TIREQFLAGS":
		if _, flags, ok := strings.Cut(value, "("); ok {
			assemble.Attr(h.dump, "dump_request", strings.TrimSuffix(flags, ")"))
		}
	case "1TIPREPSTATE":
		assemble.Attr(h.dump, "exclusive_access", strconv.FormatBool(strings.Contains(value, "exclusive_vm_access")))
	case "2XHOSLEVEL":
		d.OS = platform.OS(value)
		assemble.Attr(h.dump, "os_version", value)
	case "3XHCPUARCH":
		d.Arch = platform.Arch(value)
	case "1XHEXCPCODE", "1XHEXCPMODULE", "2XHREGISTER":
		key, _, _ := strings.Cut(rest, ":")
		h.crashFact(key, value)
	case "1XHFLAGS":
		h.vmState = strings.Clone(value)
	case "1CIJAVAVERSION":
		openj9.SetVersion(d, rest)
		if d.OS == "" {
			d.OS, d.Arch = platform.OS(rest), platform.Arch(rest)
		}
	case "1CIJ9VMTAG":
		openj9.SetVersion(d, rest)
	case "1CIVMVERSION":
		assemble.Attr(h.dump, "vm_version", rest)
	case "1CIJAVAHOMEDIR":
		assemble.Attr(h.dump, "java_home", value)
	case "1CIPROCESSID":
		if pid := text.LeadingNumber(value); pid != 0 {
			d.PID = pid
		}
	case "2CIUSERARG":
		h.option(rest)
	case "2CIUSERLIMIT":
		if fields := strings.Fields(rest); len(fields) > 1 && fields[0] == "RLIMIT_CORE" {
			assemble.Attr(h.dump, "core_limit", fields[1])
		}
	case "2CISYSINFO":
		if pattern, ok := strings.CutPrefix(rest, "/proc/sys/kernel/core_pattern = "); ok {
			assemble.Attr(h.dump, "core_pattern", pattern)
		}
	}
}

func (h *header) title(rest string) {
	h.hasEvent = true
	if event, ok := openj9.ParseEvent(rest); ok {
		h.event = event
	} else if number, ok := strings.CutPrefix(rest, "signal "); ok {
		h.classicSignal = text.LeadingNumber(number)
	} else if strings.Contains(strings.ToUpper(rest), "OUTOFMEMORY") {
		h.event = openj9.Event{Name: "systhrow", Detail: "java/lang/OutOfMemoryError"}
	}
	h.dump.Message = strings.Clone(rest)
}

// history reads a trace point of the current thread. The latest comes first.
func (h *header) history(entry string) {
	point, assertion, failed := strings.Cut(entry, "** ASSERTION FAILED ** at ")
	if !failed || h.event.Name != "traceassert" || h.dump.Assertion != "" {
		return
	}
	h.dump.Assertion = strings.Clone(assertion)
	assemble.Attr(h.dump, "tracepoint", field(point, "GMT"))
}

func (h *header) crashFact(key, value string) {
	switch key {
	case "Compiling method":
		key = "Method_being_compiled"
	case "Inside compiled method":
		key = "Compiled_method"
	}
	if value != "[unknown]" {
		openj9.SetCrashFact(h.dump, key, value)
	}
}

// option keeps, for attrs, the options that shape the VM's behaviour.
func (h *header) option(arg string) {
	arg, _, _ = strings.Cut(arg, " ")
	if policy, ok := strings.CutPrefix(arg, "-Xgcpolicy:"); ok {
		assemble.Attr(h.dump, "gc_policy", policy)
	}
	keep := (strings.HasPrefix(arg, "-XX:+") || strings.HasPrefix(arg, "-XX:-")) && !strings.ContainsAny(arg[len("-XX:"):], ":=")
	for _, prefix := range [...]string{
		"-Xgc", "-Xm", "-Xss", "-Xsoftmx", "-Xint", "-Xjit", "-Xaot", "-Xno", "-Xcheck:", "-Xcompressedrefs",
		"-Xshareclasses:none", "-Xquickstart", "-Xtune:", "-Xverify", "-Xrs", "-Xaggressive",
	} {
		keep = keep || strings.HasPrefix(arg, prefix)
	}
	if keep {
		h.options = append(h.options, strings.Clone(arg))
	}
}

func (h *header) finish() {
	d := h.dump
	assemble.Attr(h.dump, "options", strings.Join(h.options, " "))
	openj9.SetCrashFact(d, "vmState", h.vmState)
	d.Time = h.time()

	switch signal := platform.Signal(h.classicSignal, d.OS); {
	case h.event.Name != "":
		h.event.Apply(d)
	case isFatal(signal):
		d.Event, d.Signal = native.EventCrash, signal
	case d.Signal != "":
		d.Event = native.EventCrash
	}
}

func isFatal(signal string) bool {
	switch signal {
	case "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP":
		return true
	}
	return false
}

// time returns the local time, which is what the console and the file names
// use, with its zone if the dump has the time in UTC as well.
func (h *header) time() string {
	if h.local.IsZero() {
		return ""
	}
	offset := h.local.Sub(h.utc).Round(time.Minute)
	if h.utc.IsZero() || offset.Abs() >= 24*time.Hour {
		return h.local.Format(openj9.LocalLayout)
	}
	return h.local.Add(-offset).In(time.FixedZone("", int(offset.Seconds()))).Format(openj9.LocalLayout + "Z07:00")
}
