package native

// A Walk is one thread's stack, and how far it could be followed.
type Walk struct {
	Thread string `json:"thread,omitzero"`
	// ID is the runtime's handle for the thread, as its own tools print it. Names are not unique.
	ID string `json:"id,omitzero"`
	// OSID is the operating system's thread id.
	OSID int `json:"os_id,omitzero"`
	// State is a java.lang.Thread.State name, such as RUNNABLE, where the input allows.
	State   string `json:"state,omitzero"`
	Virtual bool   `json:"virtual,omitzero"`
	// CPUMillis is the processor time that the thread has used.
	CPUMillis float64 `json:"cpu_ms,omitzero"`
	// Failing marks the thread that crashed or threw, or that the report is about.
	Failing bool `json:"failing,omitzero"`

	Result       StackWalkResult `json:"result"`
	ResultSource ResultSource    `json:"result_source,omitzero"`
	// Reason says in words why the walk ended with Result, or why it is incomplete.
	Reason string `json:"reason,omitzero"`

	// Lock is what the thread waits for, as "class@id" where both are known.
	Lock string `json:"lock,omitzero"`
	// BlockedBy is the name of the thread that holds Lock.
	BlockedBy string `json:"blocked_by,omitzero"`
	// BlockedByID is that thread's ID, since names are not unique.
	BlockedByID string `json:"blocked_by_id,omitzero"`
	// Deadlocked marks a thread in a cycle of such waits.
	Deadlocked bool `json:"deadlocked,omitzero"`

	Exception Exception `json:"exception,omitzero"`
	// Causes is the chain behind Exception, root cause last.
	Causes []Cause `json:"causes,omitempty"`
	// Suppressed holds exceptions beside that chain: Java's suppressed ones, and
	// those of a .NET aggregate after the first.
	Suppressed []Cause `json:"suppressed,omitempty"`

	// Signature, Fingerprint and Variant are set by the engine, and ignored on input.
	Signature   string `json:"signature,omitzero"`
	Fingerprint string `json:"fingerprint,omitzero"`
	// Variant is the shape of the root cause's message: its words without the values.
	Variant string `json:"variant,omitzero"`

	// Frames is innermost first.
	Frames []Frame `json:"frames,omitempty"`
}

// ResultSource says where a walk's result came from.
type ResultSource string

// The sources of a result.
const (
	// SourceWalked is a result that triage reached by walking the stack's memory.
	SourceWalked ResultSource = "walked"
	// SourcePrinted is a result that the input states.
	SourcePrinted ResultSource = "printed"
	// SourceInferred is a result that follows from a message, or from the lack of one.
	SourceInferred ResultSource = "inferred"
)

// ResultSourceValues returns every source of a result.
func ResultSourceValues() []ResultSource {
	return []ResultSource{SourceWalked, SourcePrinted, SourceInferred}
}

// An Exception is what a thread threw. The zero value is none.
type Exception struct {
	Type    string `json:"type,omitzero"`
	Message string `json:"message,omitzero"`
}

// A Cause is an exception with a stack of its own.
type Cause struct {
	Type    string  `json:"type,omitzero"`
	Message string  `json:"message,omitzero"`
	Frames  []Frame `json:"frames,omitempty"`
}

// Top returns the first frame that is not hidden, or nil.
func (w *Walk) Top() *Frame {
	for i := range w.Frames {
		if !w.Frames[i].Hidden {
			return &w.Frames[i]
		}
	}
	return nil
}

// RootCause returns the last of the causes or, if there are none, the walk's
// own exception and frames.
func (w *Walk) RootCause() Cause {
	if n := len(w.Causes); n > 0 {
		return w.Causes[n-1]
	}
	return Cause{Type: w.Exception.Type, Message: w.Exception.Message, Frames: w.Frames}
}
