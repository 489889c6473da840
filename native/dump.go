package native

// SchemaVersion is the version of the model's JSON form.
const SchemaVersion = 1

// A Dump is one report of one process at one moment.
type Dump struct {
	Schema int `json:"schema"`
	// Source is the path, as "a.zip!inner/path" inside an archive.
	Source string `json:"source,omitzero"`
	// Line is where the dump starts in Source, from 1. A binary file has none.
	Line   int    `json:"line,omitzero"`
	Format Format `json:"format,omitzero"`

	Runtime Runtime `json:"runtime,omitzero"`
	// Version is the runtime's release, in the form that fixed_in is compared with.
	Version string `json:"version,omitzero"`
	// OS and Arch use Go's names, such as "linux" and "amd64", whatever the runtime printed.
	OS   string `json:"os,omitzero"`
	Arch string `json:"arch,omitzero"`
	PID  int    `json:"pid,omitzero"`
	// Time is RFC 3339, with no zone where the input gives none.
	Time string `json:"time,omitzero"`

	Event Event `json:"event,omitzero"`
	// Message is the runtime's own words for the event.
	Message string  `json:"message,omitzero"`
	Symptom Symptom `json:"symptom,omitzero"`
	// Assertion is the check that failed, as "file:line: text" where it has a place.
	Assertion string `json:"assertion,omitzero"`
	// Signal and SignalCode are POSIX names on every OS, such as SIGBUS and BUS_ADRERR.
	Signal     string `json:"signal,omitzero"`
	SignalCode string `json:"signal_code,omitzero"`
	// FaultAddress is hex text, so that address 0 differs from none.
	FaultAddress string `json:"fault_address,omitzero"`
	// Module is the base name of the faulting library.
	Module string `json:"module,omitzero"`

	// VMState is OpenJ9's state word, as "0x" and eight lower-case digits.
	VMState string `json:"vm_state,omitzero"`
	// VMComponent and VMPhase name the halves of VMState. An unknown number has no name.
	VMComponent string `json:"vm_component,omitzero"`
	VMPhase     string `json:"vm_phase,omitzero"`
	// Compiling is the method that a JIT compiler was at work on.
	Compiling string `json:"compiling,omitzero"`
	// CompiledMethod is the method whose compiled code faulted.
	CompiledMethod string `json:"compiled_method,omitzero"`

	// Log is the log record that the trace belongs to. The record's time is Time.
	Log LogRecord `json:"log,omitzero"`
	// Test is the test that failed. A trace that a passing test printed has none.
	Test TestCase `json:"test,omitzero"`
	// Flags holds the runtime's command-line flags, in order.
	Flags []string `json:"flags,omitempty"`
	// Libraries holds the paths of the loaded native libraries.
	Libraries []string    `json:"libraries,omitempty"`
	Memory    MemorySizes `json:"memory,omitzero"`

	// Files holds the paths that the process said it wrote dumps to, this one's included.
	Files []string `json:"files,omitempty"`
	// Truncated says that the input was cut short.
	Truncated bool `json:"truncated,omitzero"`
	// Problems says, in words, what could not be read.
	Problems []string `json:"problems,omitempty"`
	// Attrs holds whatever else a format offers, but never environment variables.
	Attrs map[string]string `json:"attrs,omitempty"`
	// Walks has at least one walk, if need be one with no frames.
	Walks []Walk `json:"walks"`
}

// Format names the kind of input that a dump was read from.
type Format string

// The input formats.
const (
	FormatJ9Core            Format = "j9-core"
	FormatJavacore          Format = "javacore"
	FormatJ9Console         Format = "j9-console"
	FormatJdmpview          Format = "jdmpview"
	FormatHsErr             Format = "hs_err"
	FormatJstack            Format = "jstack"
	FormatJavaException     Format = "java-exception"
	FormatDotnetCrashReport Format = "dotnet-crashreport"
	FormatSOS               Format = "sos"
	FormatDotnetStack       Format = "dotnet-stack"
	FormatDotnetException   Format = "dotnet-exception"
	FormatJSONL             Format = "jsonl"
	// FormatTestResult is a failed test with no trace.
	FormatTestResult Format = "test-result"
	// FormatProcessExit is a death with no stack.
	FormatProcessExit Format = "process-exit"
	// FormatLogLine is a line that a rule's log pattern matched.
	FormatLogLine Format = "log-line"
	// FormatScript is what a script's reader made.
	FormatScript      Format = "script"
	FormatDotnetCore  Format = "dotnet-core"
	FormatHotSpotCore Format = "hotspot-core"
)

// FormatValues returns every format. Rules, scripts, JSON input and the schemas know of no others.
func FormatValues() []Format {
	return []Format{
		FormatJ9Core, FormatJavacore, FormatJ9Console, FormatJdmpview, FormatHsErr, FormatJstack, FormatJavaException,
		FormatDotnetCrashReport, FormatSOS, FormatDotnetStack, FormatDotnetException, FormatJSONL,
		FormatTestResult, FormatProcessExit, FormatLogLine, FormatScript, FormatDotnetCore, FormatHotSpotCore,
	}
}

// Runtime names the virtual machine that a dump came from.
type Runtime string

// The runtimes. RuntimeJVM is a Java VM that the input does not identify.
const (
	RuntimeOpenJ9  Runtime = "openj9"
	RuntimeHotSpot Runtime = "hotspot"
	RuntimeJVM     Runtime = "jvm"
	RuntimeDotnet  Runtime = "dotnet"
)

// RuntimeValues returns every runtime.
func RuntimeValues() []Runtime {
	return []Runtime{RuntimeOpenJ9, RuntimeHotSpot, RuntimeJVM, RuntimeDotnet}
}

// Event says why a dump was made.
type Event string

// The events. A snapshot is of a process that went on running.
const (
	EventCrash     Event = "crash"
	EventAssertion Event = "assertion"
	EventOOM       Event = "oom"
	EventException Event = "exception"
	EventSnapshot  Event = "snapshot"
)

// EventValues returns every event.
func EventValues() []Event {
	return []Event{EventCrash, EventAssertion, EventOOM, EventException, EventSnapshot}
}

// Symptom narrows an [Event] to a failure that the runtime reports by name.
type Symptom string

// The symptoms.
const (
	SymptomBadStackSlot     Symptom = "bad-stack-slot"
	SymptomMissingStackMap  Symptom = "missing-stack-map"
	SymptomInvalidJITReturn Symptom = "invalid-jit-return"
	SymptomStackOverflow    Symptom = "stack-overflow"
	SymptomFailFast         Symptom = "fail-fast"
	SymptomNativeMemory     Symptom = "native-memory"
	// SymptomUnhandled is an exception that nothing caught, as against one that was logged.
	SymptomUnhandled Symptom = "unhandled"
)

// SymptomValues returns every symptom.
func SymptomValues() []Symptom {
	return []Symptom{
		SymptomBadStackSlot, SymptomMissingStackMap, SymptomInvalidJITReturn, SymptomStackOverflow,
		SymptomFailFast, SymptomNativeMemory, SymptomUnhandled,
	}
}

// Focus returns the index of the walk that the dump is about: the first
// failing one, or else the first.
func (d *Dump) Focus() int {
	for i := range d.Walks {
		if d.Walks[i].Failing {
			return i
		}
	}
	return 0
}
