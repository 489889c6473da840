package signature

import (
	"cmp"
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

const (
	// compilerDepth is small because C++ compilers inline differently on each OS.
	compilerDepth = 4
	// vmDepth reaches from a fault in the stack walker to whoever asked for the walk.
	vmDepth      = 8
	foreignDepth = 4
)

func (p picker) crashKey(d *native.Dump, w *native.Walk) key {
	signal := cmp.Or(d.Signal, "crash")
	switch {
	case d.Compiling != "" || strings.EqualFold(d.VMComponent, "jit"):
		// The method being compiled only triggered the bug.
		return byFrames("compiler crash", p.natives(w.Frames, compilerDepth, isNotPlumbing))
	case d.CompiledMethod != "":
		return byFrames(strings.TrimSpace(signal+" in compiled code "+d.Arch), p.compiledSite(d, w))
	case d.Runtime == native.RuntimeDotnet:
		// Its native frames are mostly nameless, and those of the dump writer.
		return byFrames(signal, p.stack(w.Frames, managedDepth))
	case strings.EqualFold(d.VMComponent, "gc"):
		// The managed stack shows only who triggered the collection.
		names := p.vmFrames(w)
		return key{head: signal + " in GC", frames: names, thin: len(names) < 2}
	}
	managed := p.managed(w.Frames, managedDepth)
	return byFrames(signal, slices.Concat(p.faultSite(w, managed != nil), managed))
}

// compiledSite names the method, and its callers if it is the runtime's: many bugs end in Unsafe.getLong.
func (p picker) compiledSite(d *native.Dump, w *native.Walk) []string {
	names := []string{managedName(d.CompiledMethod)}
	if defaultOwner(d.CompiledMethod) == platform {
		return append(names, p.owned(w.Frames, application, managedDepth)...)
	}
	if i := slices.IndexFunc(w.Frames, func(f native.Frame) bool { return f.Function == d.CompiledMethod }); i >= 0 {
		return p.add(nil, names[0], &w.Frames[i])
	}
	return names
}

// faultSite names the native code that faulted. Under managed callers it leaves
// out what differs between VMs and builds: the call's glue, and bare offsets.
func (p picker) faultSite(w *native.Walk, hasManaged bool) []string {
	top := slices.IndexFunc(w.Frames, func(f native.Frame) bool {
		return p.ruledOut(&f) == "" && (f.Kind == native.KindManaged || !inSystem(&f))
	})
	if top < 0 || w.Frames[top].Kind == native.KindManaged {
		return nil
	}
	if inVM(&w.Frames[top]) {
		return p.vmFrames(w)
	}
	return p.natives(w.Frames, foreignDepth, func(f *native.Frame) bool {
		return !inVM(f) && (!hasManaged || hasSymbol(f) && !isJNIEntry(f.Function))
	})
}

func isJNIEntry(function string) bool { return strings.HasPrefix(function, "Java_") }

// vmFrames names the VM's own frames, as far as the call from managed code.
func (p picker) vmFrames(w *native.Walk) []string {
	frames := w.Frames
	if i := slices.IndexFunc(frames, func(f native.Frame) bool { return !f.Hidden && callsManagedCode(f.Function) }); i >= 0 {
		frames = frames[:i]
	}
	names := p.natives(frames, vmDepth, isNotPlumbing)
	if len(names) == 1 && !slices.ContainsFunc(w.Frames, func(f native.Frame) bool { return f.Kind == native.KindManaged }) {
		// Many bugs end in one function of the VM. Callers without symbols are better than none.
		names = p.nativesOrPlaces(frames, vmDepth, true, isNotPlumbing)
		if len(names) == 1 {
			return nil
		}
	}
	return names
}

func callsManagedCode(function string) bool {
	return hasAnyPrefix(function, "JavaCalls::", "VM_BytecodeInterpreter", "bytecodeLoop", "c_cInterpreter", "runCallInMethod", "runJavaThread")
}

// isNotPlumbing rejects the frames that lie under all of a VM's code, which alone are no evidence.
func isNotPlumbing(f *native.Frame) bool {
	return !hasSymbol(f) || !hasAnyPrefix(f.Function, "omrsig_protect", "j9sig_protect", "thread_wrapper", "ffi_call", "javaProtectedThreadProc",
		"javaThreadProc", "gpProtectAndRun", "signalProtectAndRunGlue", "gpCheckCallin", "JavaMain", "ThreadJavaMain",
		"Thread::call_run", "thread_native_entry", "java_start", "JavaThread::run", "JavaThread::thread_main_inner")
}
