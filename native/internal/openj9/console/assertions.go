package console

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
)

// fail records why the VM is about to stop itself. The first reason stands.
func (r *reader) fail(symptom native.Symptom, message string) (first bool) {
	if r.dump.Event != "" {
		return false
	}
	r.dump.Event, r.dump.Symptom, r.dump.Message = native.EventAssertion, symptom, strings.Clone(message)
	return true
}

// readVMAssertion reads "07:47:19.210 0x6a2400  j9vm.249  *  ** ASSERTION FAILED ** at swalk.c:1565: ((0 ))".
func (r *reader) readVMAssertion(line string) {
	r.vmAssertions++
	if r.vmAssertions > 1 {
		return
	}
	point, assertion, _ := strings.Cut(line, vmAssertionMark)
	r.firstClock, _ = clock(point)
	symptom := native.Symptom("")
	if strings.Contains(assertion, "MM_StackSlotValidator") {
		symptom = native.SymptomBadStackSlot
	}
	r.fail(symptom, "")
	if r.dump.Event != native.EventAssertion || r.dump.Assertion != "" {
		return // an effect of what came before
	}
	r.dump.Assertion = strings.Clone(assertion)

	// A long module name touches the thread's address: "0x1ba700j9codertvm(j9ji.110".
	_, point, _ = strings.Cut(point, "0x")
	name := strings.TrimLeft(point, "0123456789abcdef")
	assemble.FirstAttr(r.dump, "asserting_thread", platform.HexAddress(point[:len(point)-len(name)]))
	assemble.FirstAttr(r.dump, "tracepoint", strings.Trim(name, " \t*"))
}

func (r *reader) readInvalidReturn(line string) {
	if r.fail(native.SymptomInvalidJITReturn, invalidReturn) {
		r.walk.Result, r.walk.Reason = native.ResultStackCorrupt, invalidReturn
		address, _, _ := strings.Cut(strings.TrimLeft(line, "* ")[len(invalidReturn):], " in ")
		assemble.FirstAttr(r.dump, "return_address", platform.HexAddress(address))
	}
}

// readStackMap reads the messages about a frame that has no map of its references. They may be in any language.
func (r *reader) readStackMap(line string) {
	id, message, _ := strings.Cut(line, " ")
	switch id {
	case "JVMCDRT000E":
		r.fail(native.SymptomMissingStackMap, message)
	case "JVMJ9VM022E":
		r.fail("", message) // an interpreted frame, so not the JIT's doing
	case "JVMCDRT001E":
		r.fail(native.SymptomMissingStackMap, "")
		_, method, _ := strings.Cut(strings.Replace(message, "：", ":", 1), ":")
		method, _, _ = strings.Cut(method, "（")
		if frame, ok := openj9.ParseMethod(method); ok && len(r.walk.Frames) == 0 {
			frame.Compiled = true
			r.walk.Frames = []native.Frame{frame}
			assemble.FirstAttr(r.dump, "method_signature", strings.Fields(method)[0])
		}
	case "JVMCDRT002E":
		r.fail(native.SymptomMissingStackMap, "")
		numbers := strings.FieldsFunc(message, func(c rune) bool { return !strings.ContainsRune("0123456789ABCDEF", c) })
		for _, attr := range [...]string{"failing_pc", "code_offset"} {
			for len(numbers) > 0 && !isAddress(numbers[0]) {
				numbers = numbers[1:]
			}
			if len(numbers) > 0 {
				assemble.FirstAttr(r.dump, attr, platform.HexAddress(numbers[0]))
				numbers = numbers[1:]
			}
		}
	}
}

// A jitAssertion follows the lines below "Assertion failed at".
type jitAssertion struct {
	seen, open bool
	// message is the assertion's explanation, which is indented and so may be told from other output.
	message string
}

func (r *reader) readJITAssertion(line string) {
	r.jit.seen = true
	if r.fail("", "") {
		r.jit.open = true
		r.dump.Assertion = strings.Clone(line[len(jitAssertionMark):])
		assemble.FirstAttr(r.dump, "assertion_source", "jit")
	}
}

func (r *reader) readJITDetail(line, trimmed string) bool {
	if isJITFrame(trimmed) {
		r.jit.open = false
		return r.jit.seen
	}
	if !r.jit.open || r.crash.count > 0 {
		return false
	}
	if state, ok := strings.CutPrefix(trimmed, "VMState: "); ok {
		openj9.SetCrashFact(r.dump, "vmState", state)
		return true
	}
	if method, level, ok := strings.Cut(trimmed, " at level: "); ok && strings.HasPrefix(method, "compiling ") {
		openj9.SetCrashFact(r.dump, "Method_being_compiled", strings.TrimPrefix(method, "compiling "))
		assemble.FirstAttr(r.dump, "opt_level", level)
		if r.jit.message == "" && !strings.HasPrefix(r.previous, "VMState: ") && !strings.HasPrefix(r.previous, jitAssertionMark) {
			r.jit.message = strings.Clone(r.previous) // its indent was lost
		}
		r.jit.open = false
		return true
	}
	if r.jit.message == "" && (line[0] == '\t' || line[0] == ' ') && !r.in.Foreign() {
		r.jit.message = strings.Clone(trimmed)
		return true
	}
	return false
}

// finish drops the signal's description: the trap is only how the JIT stops.
func (j *jitAssertion) finish(d *native.Dump) {
	if d.Attrs["assertion_source"] == "jit" {
		d.Message = j.message
	}
}

// slotReports follows the collector's reports of bad references on stacks.
type slotReports struct {
	count int
	// walks maps a thread's address to the walk that has its frame: 0 for the first, else 1 + its index in others.
	walks map[string]int
	// titles maps a thread's address to the first line of its first report.
	titles map[string]string
}

// noteTitle keeps "0061C900: Misaligned object in thread main". Only the line after it shows what it is.
func (s *slotReports) noteTitle(line string) bool {
	id, title, _ := strings.Cut(line, ": ")
	if !isAddress(id) || !strings.Contains(title, " in thread ") {
		return false
	}
	if s.titles == nil {
		s.titles = map[string]string{}
	}
	if s.titles[id] == "" {
		s.titles[strings.Clone(id)] = strings.Clone(title)
	}
	return true
}

// beginSlot reads a report's second line.
func (r *reader) beginSlot(line string) {
	id, _, _ := strings.Cut(line, ":")
	problem, thread, _ := strings.Cut(r.slots.titles[id], " in thread ")
	if !r.fail(native.SymptomBadStackSlot, problem) && r.dump.Symptom != native.SymptomBadStackSlot {
		return
	}
	r.slots.count++
	r.dump.Attrs["slot_reports"] = strconv.Itoa(r.slots.count)
	assemble.FirstAttr(r.dump, "slot_problem", problem)
	if _, known := r.slots.walks[id]; known {
		return
	}
	walk := &r.walk
	if r.slots.walks == nil {
		r.slots.walks = map[string]int{}
	} else {
		r.others = append(r.others, native.Walk{})
		walk = &r.others[len(r.others)-1]
	}
	r.slots.walks[strings.Clone(id)] = len(r.others)
	walk.Thread, walk.ID = strings.Clone(thread), platform.HexAddress(id)
}

func (r *reader) readSlot(line string) bool {
	if r.slots.noteTitle(line) {
		return false // left unclaimed, as it may begin another process's report
	}
	id, detail, _ := strings.Cut(line, ":")
	index, known := r.slots.walks[id]
	key, value, isDetail := strings.Cut(strings.TrimSpace(detail), "=")
	if !known || !isDetail {
		return false
	}
	walk := &r.walk
	if index > 0 {
		walk = &r.others[index-1]
	}
	switch key {
	case "O-Slot value":
		assemble.FirstAttr(r.dump, "slot_value", platform.HexAddress(value))
	case "method":
		// "0000000000072ED8 (java/lang/Thread.run()V) (JIT)"
		_, method, _ := strings.Cut(value, " (")
		method, mode, _ := strings.Cut(method, ") (")
		if frame, ok := openj9.ParseMethod(method); ok && len(walk.Frames) == 0 {
			frame.Compiled = mode == "JIT)"
			walk.Frames = []native.Frame{frame}
			assemble.FirstAttr(r.dump, "method_signature", method)
		}
	}
	return true
}
