package unwind_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/core/coretest"
	"github.com/triage/triage/native/internal/core/unwind"
)

const (
	stackAt   = 0x7ffc_0000_0000
	managedAt = 0x7e00_0000_0000
	stubAt    = 0x7e10_0000_0000
	wild      = 0x4141_4141_4141
)

func open(t testing.TB, file []byte) *core.Core {
	c, err := core.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func describe(frames []native.Frame) string {
	var names []string
	for _, f := range frames {
		names = append(names, cmp.Or(f.Function, "?"))
	}
	return strings.Join(names, " ")
}

func words(values ...uint64) (b []byte) {
	for _, value := range values {
		b = binary.LittleEndian.AppendUint64(b, value)
	}
	return b
}

// A process has one library. Its fields are addresses inside functions: inner has a frame of one word, and outer of two.
type process struct {
	*coretest.Library
	inner, outer, start, trampoline uint64
}

func newProcess() *process {
	l := &coretest.Library{Path: "/opt/shop/libshop.so", Base: 0x7f00_0000_0000}
	return &process{l, l.Function("_ZN4Till5innerEi.cold", 8) + 8, l.Function("outer", 16) + 8, l.Outermost("start_thread") + 8, l.Trampoline()}
}

func (p *process) core(stack []byte) *coretest.Core {
	c := &coretest.Core{Segments: []*coretest.Segment{
		{Start: stackAt, Bytes: stack},
		{Start: stackAt + 1<<30, Bytes: []byte{0}, Omitted: true},
		{Start: stubAt, Bytes: []byte{0}, Executable: true},
	}}
	p.MapInto(c)
	return c
}

func (p *process) unwinder(t testing.TB, stack ...[]byte) *unwind.Unwinder {
	return unwind.New(open(t, p.core(slices.Concat(stack...)).Bytes()), func(at core.Address) bool { return at>>12 == managedAt>>12 })
}

func stoppedAt(pc uint64) unwind.Cursor {
	return unwind.At(core.Thread{Registers: core.Registers{core.RIP: core.Address(pc), core.RSP: stackAt}})
}

func TestWalk(t *testing.T) {
	p := newProcess()
	bare := p.Add(coretest.Function{Name: "bare"}) + 8
	byRBP := p.Add(coretest.Function{Name: "framed", Rules: []byte{0x0C, 6, 16}}) + 8
	byRBX := p.Add(coretest.Function{Name: "resolver", Rules: []byte{0x0C, 3, 16}}) + 8
	musl := p.Add(coretest.Function{Code: []byte{0x90, 0x48, 0xC7, 0xC0, 15, 0, 0, 0, 0x0F, 0x05}}) + 1
	interrupted := func(pc uint64) []byte {
		return coretest.SignalFrame([17]uint64{core.RIP: pc, core.RSP: stackAt + 16 + 432}, 10, 0, 0)
	}
	for _, c := range []struct {
		name   string
		pc, fp uint64
		stack  []byte
		frames string
		why    unwind.Why
		reason string
	}{
		{"to the end", p.inner, 0, words(0, p.outer, 0, 0, p.start), "Till::inner outer start_thread", unwind.End, ""},
		{"before the prologue", p.outer - 8, 0, words(p.start), "outer start_thread", unwind.End, ""},
		{"a call that ends its function", p.inner, 0, words(0, p.outer-8+coretest.FunctionSize, 0, 0, p.start), "Till::inner outer start_thread", unwind.End, ""},
		{"to managed code", p.inner, 0, words(0, managedAt+8), "Till::inner", unwind.Managed, ""},
		{"in managed code", managedAt, 0, nil, "", unwind.Managed, ""},
		{"a signal at a function's first byte", p.inner, 0, slices.Concat(words(0, p.trampoline), interrupted(p.outer-8), words(p.start)), "Till::inner ? outer start_thread", unwind.End, ""},
		{"a trampoline with no rules", p.inner, 0, slices.Concat(words(0, musl), interrupted(p.outer-8), words(p.start)), "Till::inner ? outer start_thread", unwind.End, ""},
		{"a call through a null pointer", 0, 0, words(p.outer, 0, 0, p.start), "? outer start_thread", unwind.End, ""},
		{"a return to nowhere", wild, 0, words(wild), "?", unwind.Corrupt, "at 0x414141414141 returns to"},
		{"an overwritten return address", p.inner, 0, words(0, wild), "Till::inner", unwind.Corrupt, "in Till::inner returns to 0x414141414141"},
		{"a return to data", p.inner, 0, words(0, p.Base+8), "Till::inner", unwind.Corrupt, "not in any code"},
		{"a wild frame pointer", byRBP, wild, nil, "framed", unwind.Corrupt, "no address in the process"},
		{"a frame that is its own caller", p.inner, stackAt, words(0, byRBP), "Till::inner framed", unwind.Corrupt, "not above it"},
		{"a stack that was left out", byRBP, stackAt + 1<<30, nil, "framed", unwind.Missing, "missing from the dump"},
		{"no rules", p.inner, 0, words(0, bare), "Till::inner bare", unwind.NoRules, "in bare: its library has no unwind rules"},
		{"generated code", p.inner, 0, words(0, stubAt+8), "Till::inner ?", unwind.NoRules, "generated at run time"},
		{"an unknown register", byRBX, 0, nil, "resolver", unwind.NoRules, "register"},
	} {
		cursor := stoppedAt(c.pc)
		cursor.Registers[core.RBP] = core.Address(c.fp)
		frames, stop := p.unwinder(t, c.stack, words(0)).Walk(nil, &cursor)
		if got := describe(frames); got != c.frames || stop.Why != c.why || !strings.Contains(stop.Reason, c.reason) {
			t.Errorf("%s: %q, %+v", c.name, got, stop)
		}
	}
}

func TestFrames(t *testing.T) {
	p := newProcess()
	static := p.Static("unexported", 0) + 8
	cursor := stoppedAt(p.inner)
	frames, _ := p.unwinder(t, words(0, static, p.start)).Walk(nil, &cursor)
	want := []native.Frame{
		{Function: "Till::inner", Class: "Till", Method: "inner", Offset: 8, Address: core.Address(p.inner)},
		{Offset: int(static - p.Base), Address: core.Address(static)},
		{Function: "start_thread", Method: "start_thread", Offset: 8, Address: core.Address(p.start), Type: native.FrameThreadStart},
	}
	for i := range want {
		want[i].Kind, want[i].Module = native.KindNative, "libshop.so"
	}
	if !slices.Equal(frames, want) {
		t.Errorf("got %+v", frames)
	}
}

func TestAlternatesWithARuntime(t *testing.T) {
	p := newProcess()
	saving := p.Add(coretest.Function{Name: "saving", Rules: []byte{0x0E, 16, 0x86, 2}}) + 8
	u, cursor := p.unwinder(t, words(0xF00, managedAt+8, p.outer, 0, 0, p.start)), stoppedAt(saving)
	frames, stop := u.Walk(nil, &cursor)
	if stop.Why != unwind.Managed || cursor != unwind.Resume(managedAt+8, stackAt+16, 0xF00) {
		t.Fatalf("%+v at %+v", stop, cursor)
	}
	cursor = unwind.Resume(core.Address(p.outer), cursor.SP()+8, 0)
	frames, stop = u.Walk(append(frames, native.Frame{Function: "managed"}), &cursor)
	if got := describe(frames); got != "saving managed outer start_thread" || stop.Result() != native.ResultNone {
		t.Errorf("%s: %+v", got, stop)
	}
}

func TestFaultIsTheOldestCrash(t *testing.T) {
	p := newProcess()
	var stack []byte
	for i, signal := range []int{6, 11, 7, 12} {
		stack = append(stack, words(0, p.trampoline)...)
		stack = append(stack, coretest.SignalFrame([17]uint64{core.RIP: p.inner, core.RSP: stackAt + uint64(len(stack)) + 432, core.R12: uint64(i)}, signal, 2, 0x18)...)
	}
	u := p.unwinder(t, stack, words(0, p.start))
	fault, found := u.Fault(stoppedAt(p.inner))
	if !found || fault.Signal != (core.Signal{Number: 7, Code: 2, Address: 0x18}) || fault.Cursor.Registers[core.R12] != 2 || !fault.Cursor.Exact {
		t.Errorf("got %+v", fault)
	}
	if context, _ := u.Context(fault.Cursor.SP() - 432); context != fault.Cursor {
		t.Errorf("the context is %+v", context)
	}
	if _, found := u.Fault(fault.Cursor); found {
		t.Error("SIGUSR2 is taken for a crash")
	}
}

func TestRulesThatAreNotInTheCore(t *testing.T) {
	p := newProcess()
	p.HeaderOnly = true
	cursor := stoppedAt(p.inner)
	frames, stop := p.unwinder(t, words(0, p.start)).Walk(nil, &cursor)
	if len(frames) != 1 || stop.Result() != native.ResultFrameNotFound || !strings.Contains(stop.Reason, "libshop.so+0x1008: its unwind rules are not in the dump; give libshop.so with --symbols") {
		t.Errorf("%+v: %+v", frames, stop)
	}
}

func TestLongStacks(t *testing.T) {
	p := newProcess()
	cursor := stoppedAt(p.inner)
	frames, stop := p.unwinder(t, bytes.Repeat(words(0, p.inner), 299_999), words(0, p.start)).Walk(nil, &cursor)
	if len(frames) != 1025 || frames[1023].Repeat != 300_000-1023 || stop.Why != unwind.End {
		t.Errorf("recursion gives %d frames and %+v", len(frames), stop)
	}

	cursor = stoppedAt(p.inner)
	loop := coretest.SignalFrame([17]uint64{core.RIP: p.inner, core.RSP: stackAt}, 11, 1, 0)
	if _, stop = p.unwinder(t, words(0, p.trampoline), loop).Walk(nil, &cursor); stop.Why != unwind.Missing {
		t.Errorf("a signal frame that interrupts its own handler gives %+v", stop)
	}
}

// callerOf steps out of byte 8 of a function. Slot i of the stack holds 100+i, except that slot 1 is a return address.
func callerOf(t testing.TB, rules []byte) (unwind.Cursor, unwind.Stop) {
	p := newProcess()
	cursor := stoppedAt(p.Add(coretest.Function{Rules: append([]byte{0x0E, 16}, rules...)}) + 8)
	cursor.Registers[core.RBX], cursor.Registers[core.RBP] = 7, stackAt+32
	stop := p.unwinder(t, words(100, p.start, 102, 103)).Step(&cursor)
	return cursor, stop
}

// ruleCases give RBX, or -1 for rules that must be refused.
var ruleCases = []struct {
	name  string
	rules []byte
	want  int64
}{
	{"no rule", nil, 7},
	{"offset", []byte{0x83, 2}, 100},
	{"offset_extended", []byte{0x05, 3, 2}, 100},
	{"offset_extended_sf", []byte{0x11, 3, 0x7F}, 103},
	{"negative_offset_extended", []byte{0x2F, 3, 1}, 103},
	{"val_offset", []byte{0x14, 3, 1}, stackAt + 8},
	{"val_offset_sf", []byte{0x15, 3, 0x7F}, stackAt + 24},
	{"register", []byte{0x09, 3, 6}, stackAt + 32},
	{"expression", []byte{0x10, 3, 0}, 102},
	{"restore", []byte{0x83, 2, 0xC3, 0x90, 5, 0xD0}, 7},
	{"restore_extended", []byte{0x83, 2, 0x06, 3}, 7},
	{"same_value", []byte{0x83, 2, 0x08, 3}, 7},
	{"a vector register, args_size", []byte{0x05, 20, 1, 0x2E, 16}, 7},
	{"advance to here", []byte{0x42, 0x02, 2, 0x03, 2, 0, 0x04, 2, 0, 0, 0, 0x83, 2}, 100},
	{"advance past here", []byte{0x49, 0x83, 2}, 7},
	{"set_loc", []byte{0x01, 0, 0, 0, 0, 0x83, 2}, 7},
	{"the state includes the CFA", []byte{0x83, 2, 0x0A, 0x0E, 8, 0xC3, 0x0B}, 100},
	{"def_cfa_sf", []byte{0x12, 6, 2, 0x83, 2}, 100},
	{"def_cfa_register, def_cfa_offset_sf", []byte{0x0D, 6, 0x13, 2, 0x83, 2}, 100},
	{"the PLT's expression", []byte{0x0E, 0, 0x0F, 11, 0x77, 8, 0x80, 0, 0x3F, 0x1A, 0x38, 0x2A, 0x33, 0x24, 0x22, 0x83, 2}, 100},
	{"an unknown instruction", []byte{0x3F}, -1},
	{"no state to restore", []byte{0x0B}, -1},
	{"endless states", bytes.Repeat([]byte{0x0A}, 100), -1},
	{"a CFA in no register", []byte{0x0D, 99}, -1},
}

func TestRules(t *testing.T) {
	for _, c := range ruleCases {
		caller, stop := callerOf(t, c.rules)
		got := int64(caller.Registers[core.RBX])
		if stop.Why == unwind.NoRules {
			got = -1
		} else if caller.SP() != stackAt+16 {
			t.Errorf("%s: the caller is at %v: %+v", c.name, caller.SP(), stop)
		}
		if got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestExpressions(t *testing.T) {
	const lit, refused = 0x30, 7
	for _, c := range []struct {
		expression []byte
		want       int64
	}{
		{[]byte{0x08, 0xFF}, 255}, {[]byte{0x09, 0xFF}, -1}, {[]byte{0x0A, 1, 1}, 257}, {[]byte{0x0D, 0xFE, 0xFF, 0xFF, 0xFF}, -2},
		{[]byte{0x10, 0x80, 1}, 128}, {[]byte{0x11, 0x80, 0x7F}, -128}, {[]byte{0x73, 2}, 9}, {[]byte{0x92, 3, 0x7F}, 6},
		{[]byte{0x06}, 102}, {[]byte{0x23, 8, 0x94, 1}, 103},
		{[]byte{lit + 3, 0x12, 0x1E}, 9}, {[]byte{lit + 3, lit + 4, 0x13}, 3}, {[]byte{lit + 3, lit + 4, 0x14}, 3},
		{[]byte{lit + 3, lit + 4, lit + 5, 0x15, 2}, 3}, {[]byte{lit + 3, lit + 4, 0x16, 0x1C}, 1},
		{[]byte{lit + 1, lit + 2, lit + 9, 0x17, 0x1C, 0x1C}, 10},
		{[]byte{lit + 3, 0x1F, 0x19}, 3}, {[]byte{lit, 0x20}, -1}, {[]byte{lit + 9, 0x1F, lit + 2, 0x1B}, -4}, {[]byte{lit + 9, lit + 5, 0x1D}, 4},
		{[]byte{lit + 9, lit + 3, 0x21}, 11}, {[]byte{lit + 9, lit + 3, 0x27}, 10},
		{[]byte{lit, 0x20, 0x08, 60, 0x25}, 15}, {[]byte{lit, 0x20, 0x08, 60, 0x26}, -1},
		{[]byte{lit, lit, 0x29}, 1}, {[]byte{lit, lit, 0x2B}, 0}, {[]byte{lit, lit, 0x2C}, 1}, {[]byte{lit, 0x20, lit, 0x2D}, 1}, {[]byte{lit, lit, 0x2E}, 0},
		{[]byte{lit + 3, 0x2F, 1, 0, lit + 4}, 3}, {[]byte{lit + 3, lit + 1, 0x28, 1, 0, lit + 4}, 3}, {[]byte{lit + 3, lit, 0x28, 1, 0, lit + 4, 0x96}, 4},
		{[]byte{lit, 0x1B}, refused}, {[]byte{0x13}, refused}, {[]byte{0x2F, 0xFD, 0xFF}, refused}, {[]byte{0x2F, 9, 0}, refused}, {[]byte{lit, 0x06}, refused}, {[]byte{lit, 0xE0}, refused},
	} {
		caller, _ := callerOf(t, slices.Concat([]byte{0x16, core.RBX, byte(len(c.expression))}, c.expression))
		if got := int64(caller.Registers[core.RBX]); got != c.want {
			t.Errorf("% x: got %d, want %d", c.expression, got, c.want)
		}
	}
}

func FuzzRules(f *testing.F) {
	for _, c := range ruleCases {
		f.Add(c.rules)
	}
	f.Fuzz(func(t *testing.T, rules []byte) {
		if _, stop := callerOf(t, rules); (stop.Reason != "") != (stop.Result() != native.ResultNone) {
			t.Errorf("%+v", stop)
		}
	})
}

// FuzzCore overwrites bytes of the library's headers, its tables and the stack, three bytes of input for each.
func FuzzCore(f *testing.F) {
	p := newProcess()
	p.BuildID = []byte("build")
	signal := coretest.SignalFrame([17]uint64{core.RIP: p.outer, core.RSP: stackAt + 448}, 11, 1, 0)
	stack := slices.Concat(words(0, p.trampoline), signal, words(0, 0, p.start))
	f.Add([]byte{})
	f.Add([]byte{0, 0x40, 0xFF, 1, 8, 0x7F, 2, 8, 1})
	f.Fuzz(func(t *testing.T, changes []byte) {
		built := p.core(slices.Clone(stack))
		parts := [][]byte{built.Segments[3].Bytes, built.Segments[4].Bytes[4*core.PageSize:], built.Segments[0].Bytes}
		for ; len(changes) >= 3; changes = changes[3:] {
			part := parts[changes[0]&15%3]
			part[(int(changes[0]>>6)<<8|int(changes[1]))%len(part)] = changes[2]
		}
		c := open(t, built.Bytes())
		for _, l := range c.Libraries() {
			l.Symbol("outer")
		}
		cursor := stoppedAt(p.inner)
		unwind.New(c, nil).Fault(cursor)
		if frames, stop := unwind.New(c, nil).Walk(nil, &cursor); len(frames) == 0 || stop.Why == unwind.Stepped {
			t.Errorf("%d frames, %+v", len(frames), stop)
		}
	})
}

// BenchmarkThreads opens a core and walks 2,000 threads of 20 frames.
func BenchmarkThreads(b *testing.B) {
	p := newProcess()
	var calls []uint64
	for i := range 200 {
		calls = append(calls, p.Function(fmt.Sprintf("_ZN4Till7step%03dEv", i), 120)+8)
	}
	built := p.core(nil)
	stack := built.Segments[0]
	for id := range 2000 {
		built.Threads = append(built.Threads, coretest.Thread{ID: id, PC: calls[0], SP: stack.Reserve(0, core.PageSize)})
		for depth := range 18 {
			stack.Bytes = append(append(stack.Bytes, make([]byte, 120)...), words(calls[(id+depth)%len(calls)])...)
		}
		stack.Bytes = append(append(stack.Bytes, make([]byte, 120)...), words(p.start)...)
	}
	file := built.Bytes()
	for b.Loop() {
		c := open(b, file)
		u := unwind.New(c, nil)
		for _, thread := range c.Threads {
			cursor := unwind.At(thread)
			if frames, stop := u.Walk(make([]native.Frame, 0, 20), &cursor); len(frames) != 20 || stop.Why != unwind.End {
				b.Fatalf("%d frames, %+v", len(frames), stop)
			}
		}
	}
}
