package builtins

import (
	"reflect"

	"github.com/triage/triage/native"
)

// field declares a row. test is what follows the field's name in its example.
func field[R, T any](name string, get func(R) T, test, doc string) *Field {
	return &Field{Name: name, ScriptName: name, Doc: doc, Type: reflect.TypeFor[T](), Get: get, Example: Example{test, test}}
}

// flag declares a bool, whose example has no test but in the negative.
func flag[R any](name string, get func(R) bool, shown bool, doc string) *Field {
	f := field(name, get, "", doc)
	if !shown {
		f.Example = Example{"== false", "== False"}
	}
	return f
}

func closed[V ~string](f *Field, values ...V) *Field {
	for _, v := range values {
		f.Values = append(f.Values, string(v))
	}
	return f
}

func shaped(f *Field, form Form) *Field {
	f.Form = form
	return f
}

func inScripts(name string, f *Field) *Field {
	f.ScriptName = name
	return f
}

// fields completes the rows' examples with the way to their owner in each language.
func fields(rulePath, scriptPath string, rows ...*Field) []*Field {
	join := func(operand, test string) string {
		if test == "" || test[0] == '.' || test[0] == '[' {
			return operand + test
		}
		return operand + " " + test
	}
	for _, f := range rows {
		f.Example = Example{join(rulePath+f.Name, f.Example.Rule), join(scriptPath+f.ScriptName, f.Example.Script)}
	}
	return rows
}

func records() []*Type {
	return []*Type{dumpType(), walkType(), frameType(), exceptionType(), causeType(), logType(), testType(), memoryType(), lineTableType()}
}

func dumpType() *Type {
	type d = *native.Dump
	return &Type{Name: "dump", Go: reflect.TypeFor[d](), Doc: "One report of one process at one moment.", Fields: fields("dump.", "dump.",
		field("schema", func(d d) int { return d.Schema }, `== 1`, "The version of the model."),
		field("source", func(d d) string { return d.Source }, `== "logs.zip!run/out.log"`, "The path of the input, with `!` before a path inside an archive."),
		field("line", func(d d) int { return d.Line }, `== 120`, "The line where the dump starts; 0 in a binary file."),
		closed(field("format", func(d d) string { return string(d.Format) }, `== "javacore"`, "The kind of input."), native.FormatValues()...),
		closed(field("runtime", func(d d) string { return string(d.Runtime) }, `== "openj9"`, "The virtual machine; `jvm` is a Java VM that the input does not identify."), native.RuntimeValues()...),
		shaped(field("version", func(d d) string { return d.Version }, `== "0.60.0"`, "The runtime's release. Order it with `version_at_least` or `version_before`."), VersionForm),
		shaped(field("os", func(d d) string { return d.OS }, `== "linux"`, "The operating system, by Go's name for it: `linux`, `windows`, `darwin`, `aix`."), platformForm),
		shaped(field("arch", func(d d) string { return d.Arch }, `== "amd64"`, "The processor, by Go's name for it: `amd64`, `arm64`, `ppc64le`, `s390x`."), platformForm),
		field("pid", func(d d) int { return d.PID }, `== 4242`, "The process id."),
		field("time", func(d d) string { return d.Time }, `>= "2026-03-01"`, "When the dump was made, in RFC 3339; with no zone where the input gives none."),
		closed(field("event", func(d d) string { return string(d.Event) }, `== "crash"`, "Why the dump was made."), native.EventValues()...),
		field("message", func(d d) string { return d.Message }, `== "Segmentation error"`, "The runtime's own words for the event."),
		closed(field("symptom", func(d d) string { return string(d.Symptom) }, `!= "stack-overflow"`, "A failure that the runtime reports by name."), native.SymptomValues()...),
		field("assertion", func(d d) string { return d.Assertion }, `== ""`, "The check that failed, as `file:line: text` where it has a place."),
		shaped(field("signal", func(d d) string { return d.Signal }, `== "SIGSEGV"`, "The signal, by its POSIX name on every OS."), signalForm),
		field("signal_code", func(d d) string { return d.SignalCode }, `== "SEGV_MAPERR"`, "The signal's code, by its POSIX name."),
		shaped(field("fault_address", func(d d) string { return d.FaultAddress }, `== "0x8"`, "The address that faulted, as hex text."), AddressForm),
		field("module", func(d d) string { return d.Module }, `== "libcart.so"`, "The base name of the faulting library."),
		shaped(field("vm_state", func(d d) string { return d.VMState }, `== "0x00040000"`, "OpenJ9's state word, as `0x` and eight lower-case digits."), stateWordForm),
		field("vm_component", func(d d) string { return d.VMComponent }, `!= ""`, "The name of the upper half of `vm_state`; empty for an unknown number."),
		field("vm_phase", func(d d) string { return d.VMPhase }, `== ""`, "The name of the lower half of `vm_state`; empty for an unknown number."),
		shaped(field("compiling", func(d d) string { return d.Compiling }, `!= "com.acme.Shop.hold"`, "The method that a JIT compiler was at work on."), nameForm),
		shaped(field("compiled_method", func(d d) string { return d.CompiledMethod }, `== "com.acme.Cart.close"`, "The method whose compiled code faulted."), nameForm),
		field("log", func(d d) *native.LogRecord { return &d.Log }, `.level == "ERROR"`, "The log record that the trace belongs to; empty if none."),
		field("test", func(d d) *native.TestCase { return &d.Test }, `.name != ""`, "The test that failed; empty if none, and for a trace that a passing test printed."),
		field("flags", func(d d) []string { return d.Flags }, `[0] == "-Xmx2g"`, "The runtime's command-line flags, in order."),
		field("libraries", func(d d) []string { return d.Libraries }, `[0] == "/opt/shop/libcart.so"`, "The paths of the loaded native libraries."),
		field("memory", func(d d) *native.MemorySizes { return &d.Memory }, `.heap_max > 0`, "The sizes and limits of the process's memory."),
		field("files", func(d d) []string { return d.Files }, `[0] == "/tmp/core.dmp"`, "The paths that the process said it wrote dumps to."),
		flag("truncated", func(d d) bool { return d.Truncated }, true, "The input was cut short."),
		field("problems", func(d d) []string { return d.Problems }, `[0] != ""`, "What could not be read, in words."),
		field("attrs", func(d d) map[string]string { return d.Attrs }, `["dump_event"] == "gpf"`, "Whatever else the format offers."),
		field("walks", func(d d) []native.Walk { return d.Walks }, `[0].thread == "worker-1"`, "The threads, in the input's order. There is at least one."),
		field("focus", focusWalk, `.thread == "worker-1"`, "The walk that the dump is about: the first failing one, or else the first."),
	)}
}

func focusWalk(d *native.Dump) *native.Walk {
	if len(d.Walks) == 0 {
		return new(native.Walk)
	}
	return &d.Walks[d.Focus()]
}

func walkType() *Type {
	type w = *native.Walk
	dump := field("dump", func(w) *native.Dump { return nil }, `.event == "crash"`, "The dump that the walk is in.")
	dump.Get = nil
	return &Type{Name: "walk", Go: reflect.TypeFor[w](), Doc: "One thread's stack, and how far it could be followed. A rule sees these fields by their bare names.", Fields: fields("", "walk.",
		field("thread", func(w w) string { return w.Thread }, `== "worker-1"`, "The thread's name."),
		field("id", func(w w) string { return w.ID }, `== "0x1a2b00"`, "The runtime's handle for the thread, as its own tools print it."),
		field("os_id", func(w w) int { return w.OSID }, `== 4250`, "The operating system's thread id."),
		shaped(field("state", func(w w) string { return w.State }, `== "BLOCKED"`, "A `java.lang.Thread.State` name, where the input allows."), threadStateForm),
		flag("virtual", func(w w) bool { return w.Virtual }, false, "The thread is a virtual thread."),
		field("cpu_ms", func(w w) float64 { return w.CPUMillis }, `> 1000`, "The processor time that the thread has used, in milliseconds."),
		flag("failing", func(w w) bool { return w.Failing }, true, "The thread crashed or threw, or the report is about it."),
		field("result", func(w w) native.StackWalkResult { return w.Result }, `== STACK_CORRUPT`, "How the walk ended."),
		closed(field("result_source", func(w w) string { return string(w.ResultSource) }, `== "inferred"`, "Whether triage walked the stack itself, the input states the result, or it follows from a message."), native.ResultSourceValues()...),
		field("reason", func(w w) string { return w.Reason }, `== "Invalid JIT return address"`, "Why the walk ended as it did, in words."),
		field("lock", func(w w) string { return w.Lock }, `== "com.acme.Ledger@0x10"`, "What the thread waits for."),
		field("blocked_by", func(w w) string { return w.BlockedBy }, `== "db-writer"`, "The name of the thread that holds `lock`."),
		field("blocked_by_id", func(w w) string { return w.BlockedByID }, `== "0x1a2c00"`, "The `id` of the thread that `blocked_by` names, since names are not unique."),
		flag("deadlocked", func(w w) bool { return w.Deadlocked }, false, "The thread is in a cycle of such waits."),
		field("exception", func(w w) *native.Exception { return &w.Exception }, `.type != ""`, "What the thread threw; empty if nothing."),
		field("causes", func(w w) []native.Cause { return w.Causes }, `[0].type == "java.io.IOException"`, "The chain behind `exception`, root cause last."),
		field("suppressed", func(w w) []native.Cause { return w.Suppressed }, `[0].message == "rollback failed"`, "Java's suppressed exceptions, and those of a .NET aggregate after the first."),
		field("root_cause", func(w w) *native.Cause { return new(w.RootCause()) }, `.type == "java.io.IOException"`, "The last of `causes` or, if there are none, `exception` with the walk's frames."),
		field("signature", func(w w) string { return w.Signature }, `!= ""`, "The readable key that failures are grouped by."),
		field("fingerprint", func(w w) string { return w.Fingerprint }, `!= ""`, "The stable hash of `signature`."),
		field("variant", func(w w) string { return w.Variant }, `== "Broken pipe"`, "The shape of the root cause's message: its words without the values."),
		field("frames", func(w w) []native.Frame { return w.Frames }, `[0].hidden`, "The stack, innermost first, hidden frames included."),
		field("top", topFrame, `.method == "close"`, "The first frame that is not hidden; an empty frame if there is none."),
		dump,
	)}
}

func frameType() *Type {
	type f = *native.Frame
	return &Type{Name: "frame", Go: reflect.TypeFor[f](), Doc: "One call on a stack.", Fields: fields("top.", "walk.top.",
		closed(field("kind", func(f f) string { return f.Kind.String() }, `== "managed"`, "Whose code the frame runs; `runtime` is stubs, call-in frames and the like."),
			native.KindManaged.String(), native.KindNative.String(), native.KindRuntime.String()),
		shaped(field("function", func(f f) string { return f.Function }, `== "com.acme.Cart.close"`, "The qualified name, with no arguments."), nameForm),
		inScripts("class_name", shaped(field("class", func(f f) string { return f.Class }, `== "com.acme.Cart"`, "The qualified class."), nameForm)),
		field("method", func(f f) string { return f.Method }, `== "close"`, "The method's own name."),
		field("descriptor", func(f f) string { return f.Descriptor }, `== "()V"`, "What tells overloads apart, in the runtime's notation."),
		field("module", func(f f) string { return f.Module }, `== "shop"`, "The library, assembly or Java module."),
		field("file", func(f f) string { return f.File }, `== "Cart.java"`, "The source file."),
		field("line", func(f f) int { return f.Line }, `== 42`, "The source line; 0 where unknown."),
		field("pc", func(f f) int { return f.PC }, `== 17`, "The bytecode or IL offset."),
		shaped(field("address", frameAddress, `== "0x7f00c0de"`, "The machine address as hex text; empty where unknown."), AddressForm),
		field("offset", func(f f) int { return f.Offset }, `< 0x4000`, "A native frame's distance in bytes from the start of its function or, if that has no name, of its module."),
		field("type", func(f f) native.CLRDataDetailedFrameType { return f.Type }, `== FINALLY`, "What the frame is doing."),
		flag("compiled", func(f f) bool { return f.Compiled }, true, "The frame runs code from a JIT or AOT compiler."),
		flag("inlined", func(f f) bool { return f.Inlined }, false, "The compiler merged the method into its caller."),
		flag("hidden", func(f f) bool { return f.Hidden }, false, "The frame is dump machinery, or a method that the VM leaves out of its own traces."),
		flag("in_app", func(f f) bool { return f.InApp }, true, "The frame is the application's own code."),
		field("repeat", func(f f) int { return f.Repeat }, `== 0`, "How often the frame occurs, where the input folded recursion; otherwise 0."),
	)}
}

func frameAddress(f *native.Frame) string {
	if f.Address == 0 {
		return ""
	}
	return f.Address.String()
}

func exceptionType() *Type {
	type e = *native.Exception
	return &Type{Name: "exception", Go: reflect.TypeFor[e](), Doc: "What a thread threw.", Fields: fields("exception.", "walk.exception.",
		shaped(field("type", func(e e) string { return e.Type }, `== "java.lang.IllegalStateException"`, "The qualified class."), nameForm),
		field("message", func(e e) string { return e.Message }, `== "cart 17 is closed"`, "The exception's message."),
	)}
}

func causeType() *Type {
	type c = *native.Cause
	return &Type{Name: "cause", Go: reflect.TypeFor[c](), Doc: "An exception with a stack of its own.", Fields: fields("root_cause.", "walk.root_cause.",
		shaped(field("type", func(c c) string { return c.Type }, `== "java.io.IOException"`, "The qualified class."), nameForm),
		field("message", func(c c) string { return c.Message }, `== "Broken pipe"`, "The exception's message."),
		field("frames", func(c c) []native.Frame { return c.Frames }, `[0].method == "write"`, "Where it was thrown, innermost first."),
	)}
}

func logType() *Type {
	type l = *native.LogRecord
	return &Type{Name: "log_record", Go: reflect.TypeFor[l](), Doc: "The entry of a log that a trace belongs to. Its time is the dump's.", Fields: fields("dump.log.", "dump.log.",
		closed(field("level", func(l l) string { return l.Level }, `== "ERROR"`, "The record's level, whatever the logger calls it."),
			"TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"),
		field("logger", func(l l) string { return l.Logger }, `== "com.acme.Api"`, "The logger's name or category, as printed."),
		field("thread", func(l l) string { return l.Thread }, `== "worker-1"`, "The thread that wrote the record."),
		field("message", func(l l) string { return l.Message }, `== "order failed"`, "The record's own message, without the trace."),
		field("fields", func(l l) map[string]string { return l.Fields }, `["tenant"] == "north"`, "A JSON record's other values. The keys of nested objects are joined by dots."),
		field("before", func(l l) []string { return l.Before }, `[0] != ""`, "The last few lines above the record, in the input's order."),
	)}
}

func testType() *Type {
	type t = *native.TestCase
	return &Type{Name: "test_case", Go: reflect.TypeFor[t](), Doc: "A test that failed.", Fields: fields("dump.test.", "dump.test.",
		field("suite", func(t t) string { return t.Suite }, `== "com.acme.CartTest"`, "The test's class or suite."),
		field("name", func(t t) string { return t.Name }, `== "closes"`, "The test's name within it."),
	)}
}

func memoryType() *Type {
	type m = *native.MemorySizes
	return &Type{Name: "memory_sizes", Go: reflect.TypeFor[m](), Doc: "A process's sizes and limits in bytes. Each is 0 where it is unknown or unlimited.", Fields: fields("dump.memory.", "dump.memory.",
		field("heap_used", func(m m) int { return int(m.HeapUsed) }, `> 1000000`, "What the heap's objects take."),
		field("heap_committed", func(m m) int { return int(m.HeapCommitted) }, `> 1000000`, "The heap's present size."),
		field("heap_max", func(m m) int { return int(m.HeapMax) }, `> 1000000`, "The size that the heap may grow to."),
		field("native_used", func(m m) int { return int(m.NativeUsed) }, `== 0`, "What the runtime has allocated outside the heap."),
		field("resident", func(m m) int { return int(m.Resident) }, `== 0`, "The whole process's share of physical memory."),
		field("container_used", func(m m) int { return int(m.ContainerUsed) }, `== 0`, "What the container's processes use."),
		field("container_limit", func(m m) int { return int(m.ContainerLimit) }, `> 0`, "The container's limit."),
		field("physical", func(m m) int { return int(m.Physical) }, `== 0`, "The machine's memory."),
	)}
}
