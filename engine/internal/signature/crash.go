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
		return byFrames(strings.TrimSpace(signal+" in compiled code "+d.Arch), []string{managedName(d.CompiledMethod)})
	case d.Runtime == native.RuntimeDotnet:
		// Its native frames are mostly nameless, and those of the dump writer.
		return byFrames(signal, p.stack(w.Frames, managedDepth))
	case strings.EqualFold(d.VMComponent, "gc"):
		// The managed stack shows only who triggered the collection.
		return byFrames(signal+" in GC", p.vmFrames(w))
	}
	managed := p.managed(w.Frames, managedDepth)
	return byFrames(signal, slices.Concat(p.faultSite(d, w, managed != nil), managed))
}

// faultSite names the native code that faulted. Under managed callers it leaves
// out what differs between VMs and builds: the call's glue, and bare offsets.
func (p picker) faultSite(d *native.Dump, w *native.Walk, hasManaged bool) []string {
	top := slices.IndexFunc(w.Frames, func(f native.Frame) bool {
		return p.ruledOut(&f) == "" && (f.Kind == native.KindManaged || kindOfModule(f.Module) != systemModule)
	})
	if top < 0 || w.Frames[top].Kind == native.KindManaged {
		// A system dump has no native stack, only the name of the faulting function.
		if symbol := d.Attrs["symbol"]; hasManaged && symbol != "" && !isJNIEntry(symbol) && kindOfModule(d.Module) == foreignModule {
			return []string{nativeName(symbol)}
		}
		return nil
	}
	if kindOfModule(w.Frames[top].Module) == vmModule {
		return p.vmFrames(w)
	}
	return p.natives(w.Frames, foreignDepth, func(f *native.Frame) bool {
		return kindOfModule(f.Module) == foreignModule && (!hasManaged || hasSymbol(f) && !isJNIEntry(f.Function))
	})
}

func isJNIEntry(function string) bool { return strings.HasPrefix(function, "Java_") }

func (p picker) vmFrames(w *native.Walk) []string { return p.natives(w.Frames, vmDepth, isNotPlumbing) }

// isNotPlumbing rejects the frames that lie under all of a VM's code, which alone are no evidence.
func isNotPlumbing(f *native.Frame) bool {
	return !hasSymbol(f) || !hasAnyPrefix(f.Function, "omrsig_protect", "j9sig_protect", "thread_wrapper", "ffi_call",
		"bytecodeLoop", "VM_BytecodeInterpreter", "c_cInterpreter", "runCallInMethod", "runJavaThread", "javaProtectedThreadProc",
		"javaThreadProc", "gpProtectAndRun", "signalProtectAndRunGlue", "gpCheckCallin", "JavaMain", "ThreadJavaMain",
		"JavaCalls::", "Thread::call_run", "thread_native_entry", "java_start", "JavaThread::run", "JavaThread::thread_main_inner")
}
