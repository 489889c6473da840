package jsonl

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/native"
)

// An encoder appends JSON. It is written out, not driven by the struct tags,
// because a pc of 0 must be told from none.
type encoder struct{ b []byte }

// Append appends the dump as one line of JSON, without the newline.
func Append(dst []byte, d *native.Dump) []byte {
	e := encoder{append(dst, '{')}
	e.number("schema", native.SchemaVersion)
	e.text("source", d.Source)
	e.number("line", d.Line)
	e.text("format", string(d.Format))
	e.text("runtime", string(d.Runtime))
	e.text("version", d.Version)
	e.text("os", d.OS)
	e.text("arch", d.Arch)
	e.number("pid", d.PID)
	e.text("time", d.Time)
	e.text("event", string(d.Event))
	e.text("message", d.Message)
	e.text("symptom", string(d.Symptom))
	e.text("assertion", d.Assertion)
	e.text("signal", d.Signal)
	e.text("signal_code", d.SignalCode)
	e.text("fault_address", d.FaultAddress)
	e.text("module", d.Module)
	e.text("vm_state", d.VMState)
	e.text("vm_component", d.VMComponent)
	e.text("vm_phase", d.VMPhase)
	e.text("compiling", d.Compiling)
	e.text("compiled_method", d.CompiledMethod)
	list(&e, "files", d.Files, (*encoder).element)
	e.flag("truncated", d.Truncated)
	list(&e, "problems", d.Problems, (*encoder).element)
	e.attrs(d.Attrs)
	if len(d.Walks) == 0 {
		e.key("walks")
		e.b = append(e.b, "[]"...)
	}
	list(&e, "walks", d.Walks, (*encoder).walk)
	return append(e.b, '}')
}

func (e *encoder) attrs(attrs map[string]string) {
	if len(attrs) == 0 {
		return
	}
	e.key("attrs")
	separator := byte('{')
	for _, key := range slices.Sorted(maps.Keys(attrs)) {
		e.b, separator = append(e.b, separator), ','
		e.quote(key)
		e.b = append(e.b, ':')
		e.quote(attrs[key])
	}
	e.b = append(e.b, '}')
}

func (e *encoder) walk(w *native.Walk) {
	e.b = append(e.b, '{')
	e.text("thread", w.Thread)
	e.text("id", w.ID)
	e.number("os_id", w.OSID)
	e.text("state", w.State)
	e.flag("virtual", w.Virtual)
	if w.CPUMillis != 0 && !math.IsNaN(w.CPUMillis) && !math.IsInf(w.CPUMillis, 0) {
		e.key("cpu_ms")
		e.b = strconv.AppendFloat(e.b, w.CPUMillis, 'f', -1, 64)
	}
	e.flag("failing", w.Failing)
	e.text("result", w.Result.String())
	e.text("result_source", string(w.ResultSource))
	e.text("reason", w.Reason)
	e.text("lock", w.Lock)
	e.text("blocked_by", w.BlockedBy)
	e.flag("deadlocked", w.Deadlocked)
	if w.Exception != (native.Exception{}) {
		e.key("exception")
		e.cause(&native.Cause{Type: w.Exception.Type, Message: w.Exception.Message})
	}
	list(e, "causes", w.Causes, (*encoder).cause)
	list(e, "suppressed", w.Suppressed, (*encoder).cause)
	e.text("signature", w.Signature)
	e.text("fingerprint", w.Fingerprint)
	list(e, "frames", w.Frames, (*encoder).frame)
	e.b = append(e.b, '}')
}

func (e *encoder) cause(c *native.Cause) {
	e.b = append(e.b, '{')
	e.text("type", c.Type)
	e.text("message", c.Message)
	list(e, "frames", c.Frames, (*encoder).frame)
	e.b = append(e.b, '}')
}

func (e *encoder) frame(f *native.Frame) {
	if f.Method == "" || f.Function == "" {
		// The names that decoding would add, so that reading the output changes nothing.
		f = new(*f)
		nameFrame(f)
	}
	e.b = append(e.b, '{')
	e.text("function", f.Function)
	e.text("class", f.Class)
	e.text("method", f.Method)
	e.text("descriptor", f.Descriptor)
	e.text("module", f.Module)
	e.text("file", f.File)
	e.number("line", max(f.Line, 0))
	if f.HasPC || f.PC != 0 {
		e.key("pc")
		e.b = strconv.AppendInt(e.b, int64(f.PC), 10)
	}
	if f.Address != 0 {
		e.text("address", f.Address.String())
	}
	e.number("offset", f.Offset)
	e.number("repeat", min(max(f.Repeat, 0), maxRepeat))
	e.text("kind", f.Kind.String())
	if f.Type != native.FrameUnrecognized {
		e.text("type", f.Type.String())
	}
	e.flag("compiled", f.Compiled)
	e.flag("inlined", f.Inlined)
	e.flag("hidden", f.Hidden)
	e.flag("in_app", f.InApp)
	e.b = append(e.b, '}')
}

func list[T any](e *encoder, key string, items []T, encode func(*encoder, *T)) {
	if len(items) == 0 {
		return
	}
	e.key(key)
	separator := byte('[')
	for i := range items {
		e.b, separator = append(e.b, separator), ','
		encode(e, &items[i])
	}
	e.b = append(e.b, ']')
}

func (e *encoder) key(key string) {
	if e.b[len(e.b)-1] != '{' {
		e.b = append(e.b, ',')
	}
	e.b = append(append(append(e.b, '"'), key...), '"', ':')
}

func (e *encoder) quote(s string) {
	// Invalid UTF-8 is the only error, and is written as U+FFFD.
	e.b, _ = jsontext.AppendQuote(e.b, s)
}

func (e *encoder) element(s *string) { e.quote(*s) }

func (e *encoder) text(key, value string) {
	if value != "" {
		e.key(key)
		e.quote(value)
	}
}

func (e *encoder) number(key string, value int) {
	if value != 0 {
		e.key(key)
		e.b = strconv.AppendInt(e.b, int64(value), 10)
	}
}

func (e *encoder) flag(key string, value bool) {
	if value {
		e.key(key)
		e.b = append(e.b, "true"...)
	}
}
