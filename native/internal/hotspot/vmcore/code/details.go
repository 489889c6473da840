package code

import (
	"slices"

	"github.com/triage/triage/native/internal/hotspot/vmcore/vmstructs"
	"github.com/triage/triage/native/internal/jvm/bytecode"
)

// maxLines is above the entries that a class file can give one method.
const maxLines = 1 << 17

// A detailLayout finds the optional parts of a ConstMethod. Each is there only if a flag says so.
type detailLayout struct {
	flags, words                                                 vmstructs.Field
	hasLines, hasHandlers, hasChecked, hasParameters, hasGeneric int
	hasAnnotations                                               [4]int

	breakpoints, nextBreakpoint, breakAt, original, breakName, breakSignature vmstructs.Field
}

func newDetailLayout(vm *vmstructs.VM) detailLayout {
	has := func(part string) int {
		return vm.Constant("ConstMethodFlags::_misc_has_"+part, "ConstMethod::_has_"+part)
	}
	return detailLayout{
		flags: vm.Field("ConstMethod::_flags._flags", "ConstMethod::_flags"), words: vm.Field("ConstMethod::_constMethod_size"),
		hasLines: has("linenumber_table"), hasHandlers: has("exception_table"), hasChecked: has("checked_exceptions"),
		hasParameters: has("method_parameters"), hasGeneric: has("generic_signature"),
		hasAnnotations: [...]int{has("method_annotations"), has("parameter_annotations"), has("type_annotations"), has("default_annotations")},

		breakpoints: vm.Optional("InstanceKlass::_breakpoints"), nextBreakpoint: vm.Optional("BreakpointInfo::_next"),
		breakAt: vm.Optional("BreakpointInfo::_bci"), original: vm.Optional("BreakpointInfo::_orig_bytecode"),
		breakName: vm.Optional("BreakpointInfo::_name_index"), breakSignature: vm.Optional("BreakpointInfo::_signature_index"),
	}
}

// readDetails fills in a method's lines and finally blocks. Damage here is a problem
// of the dump; the frame and the walk stand.
func (t *Methods) readDetails(m *Method, body, class Address) {
	vm := t.vm
	flags := vm.Int(body, t.flags)
	if flags&t.hasLines != 0 {
		m.lines = readLines(vm.Stream(m.Code + Address(m.Size)))
	}
	handlers := t.readHandlers(body, flags)
	if slices.ContainsFunc(handlers, func(h bytecode.Handler) bool { return h.CatchAll }) {
		code := vm.Bytes(m.Code, m.Size)
		t.removeBreakpoints(code, body, class)
		if m.finally = bytecode.FinallyRanges(code, handlers, bytecode.HotSpot); m.finally.Partial {
			vm.Problem("the finally blocks of %s are too intricate to find them all", m.Name())
		}
	}
	if vm.Failed() {
		vm.Report("the code of " + m.Name())
	}
}

type lineEntry struct{ pc, line int32 }

// readLines reads steps from offset 0 and line 0. A byte holds five bits of the one and three of the other.
func readLines(s vmstructs.Stream) []lineEntry {
	const end, long = 0, 0xFF
	var lines []lineEntry
	var at lineEntry
	for b := s.Byte(); b != end && len(lines) < maxLines; b = s.Byte() {
		pc, line := int(b>>3), int(b&7)
		if b == long {
			pc, line = s.Int(), s.Int()
		}
		at = lineEntry{at.pc + int32(pc), at.line + int32(line)}
		lines = append(lines, at)
	}
	return lines
}

// lineAt chooses as the VM does among entries that are not sorted: the first at pc, or else the last of the nearest below.
func lineAt(lines []lineEntry, pc int) int {
	var best lineEntry
	for _, entry := range lines {
		if int(entry.pc) == pc {
			best = entry
			break
		}
		if int(entry.pc) < pc && entry.pc >= best.pc {
			best = entry
		}
	}
	return max(int(best.line), 0)
}

// readHandlers finds the exception table from the ConstMethod's end. Each table there is followed by its length.
func (t *Methods) readHandlers(body Address, flags int) []bytecode.Handler {
	if flags&t.hasHandlers == 0 {
		return nil
	}
	vm := t.vm
	at := body + Address(vm.Int(body, t.words))*word
	backOverTable := func(rowSize Address) (rows int) {
		rows = int(vm.Uint(at-2, 2))
		at -= 2 + Address(rows)*rowSize
		return rows
	}
	for _, annotations := range t.hasAnnotations {
		if flags&annotations != 0 {
			at -= word
		}
	}
	if flags&t.hasGeneric != 0 {
		at -= 2
	}
	if flags&t.hasParameters != 0 {
		backOverTable(4)
	}
	if flags&t.hasChecked != 0 {
		backOverTable(2)
	}
	handlers := make([]bytecode.Handler, backOverTable(8))
	for i := range handlers {
		row := vm.Uint(at+Address(8*i), 8)
		handlers[i] = bytecode.Handler{Start: int(uint16(row)), End: int(uint16(row >> 16)), Target: int(uint16(row >> 32)), CatchAll: row>>48 == 0}
	}
	return handlers
}

// removeBreakpoints puts back the opcodes that a debugger has replaced.
func (t *Methods) removeBreakpoints(code []byte, body, class Address) {
	const mostBreakpoints = 1 << 10
	vm := t.vm
	for at, n := vm.Follow(class, t.breakpoints), 0; at != 0 && n < mostBreakpoints; at, n = vm.Follow(at, t.nextBreakpoint), n+1 {
		isOurs := vm.Int(at, t.breakName) == vm.Int(body, t.name) && vm.Int(at, t.breakSignature) == vm.Int(body, t.signature)
		if pc := vm.Int(at, t.breakAt); isOurs && pc >= 0 && pc < len(code) {
			code[pc] = byte(vm.Int(at, t.original))
		}
	}
}
