package sysdump_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9/sysdump/dumptest"
)

// unchanged checks that all walks but those of the named threads are as they were.
func unchanged(t *testing.T, got, sound *native.Dump, except ...string) {
	t.Helper()
	if len(got.Walks) != len(sound.Walks) {
		t.Fatalf("%d walks, want %d; problems: %q", len(got.Walks), len(sound.Walks), got.Problems)
	}
	for i, want := range sound.Walks {
		if !slices.Contains(except, want.Thread) && !reflect.DeepEqual(got.Walks[i], want) {
			t.Errorf("thread %q changed:\n got %+v\nwant %+v", want.Thread, got.Walks[i], want)
		}
	}
}

func TestDamagedStack(t *testing.T) {
	sound := read(t, newShop(dumptest.Options{}).Bytes())
	// The sixth frame is flush's. Its last slots hold the method, pc and arguments of its caller, issue.
	const slot = 8
	for name, c := range map[string]struct {
		damage func(s shop, stack *dumptest.Stack, flush uint64)
		result native.StackWalkResult
		frames int
		reason string
	}{
		"wild method":    {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp-2*slot, 0x4141) }, native.ResultStackCorrupt, 3, "0x4141 is not a method"},
		"not a method":   {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp-2*slot, s.RAS().At) }, native.ResultStackCorrupt, 3, "is not a method"},
		"no method":      {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp-2*slot, 0) }, native.ResultStackCorrupt, 3, "but no method"},
		"wild pc":        {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp-slot, 0x4141) }, native.ResultStackCorrupt, 3, "outside its method, com.acme.shop.Refund.issue"},
		"unknown kind":   {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp-slot, 13) }, native.ResultStackCorrupt, 3, "unknown kind 13"},
		"early end":      {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp-slot, 0) }, native.ResultStackCorrupt, 3, "the frames stop at"},
		"loop":           {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp, bp) }, native.ResultStackCorrupt, 3, "the stack loops"},
		"outside":        {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp, 1<<40) }, native.ResultStackCorrupt, 3, "outside the stack"},
		"misaligned":     {func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp, bp+68) }, native.ResultStackCorrupt, 3, "not aligned"},
		"wild sp":        {func(s shop, _ *dumptest.Stack, _ uint64) { s.threads["refund-1"].Set("sp", 8) }, native.ResultStackCorrupt, 0, "the stack pointer 0x8 is outside"},
		"wild stack":     {func(s shop, _ *dumptest.Stack, _ uint64) { s.threads["refund-1"].Set("stackObject", 1<<40) }, native.ResultStackCorrupt, 0, "is no address"},
		"omitted stack":  {func(_ shop, s *dumptest.Stack, _ uint64) { s.Segment.Omitted = true }, native.ResultFrameNotFound, 0, "missing from the dump"},
		"unlisted stack": {func(_ shop, s *dumptest.Stack, _ uint64) { s.Segment.Unlisted = true }, native.ResultFrameNotFound, 0, "missing from the dump"},
		"method in a file": {
			func(s shop, _ *dumptest.Stack, bp uint64) { s.Put(bp-2*slot, dumptest.FileAddress(0)) },
			native.ResultFrameNotFound, 3, "missing from the dump; it was mapped from /opt/java/bin/java",
		},
		"blank page": {
			func(s shop, _ *dumptest.Stack, bp uint64) {
				for at := bp &^ 4095; at <= bp|4095; at += slot {
					s.Put(at, 0)
				}
			},
			native.ResultStackCorrupt, 0, "may instead be missing",
		},
		"running": {
			func(s shop, _ *dumptest.Stack, bp uint64) {
				s.Put(bp, 0)
				s.threads["refund-1"].Await("", 0).Set("publicFlags", 0x20).Set("inNative", 0)
			},
			native.ResultFrameNotFound, 3, "was running",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(dumptest.Options{})
			stack := s.stacks["refund-1"]
			c.damage(s, stack, stack.Bases[5])
			d := read(t, s.Bytes())
			w := walkOf(t, d, "refund-1")
			equal(t, "result", w.Result, c.result)
			equal(t, "frames", len(w.Frames), c.frames)
			mentions(t, "reason", w.Reason, c.reason)
			if strings.Contains(c.reason, "missing from the dump") {
				equal(t, "problems", fmt.Sprint(d.Problems), "[1 of the 5 walks stopped at memory that is missing from the dump]")
			}
			unchanged(t, d, sound, "refund-1")
		})
	}
}

func TestDamagedThreadList(t *testing.T) {
	sound := read(t, newShop(dumptest.Options{}).Bytes())
	for name, next := range map[string]func(shop) uint64{
		"to itself":    func(s shop) uint64 { return s.threads["refund-1"].At },
		"backwards":    func(s shop) uint64 { return s.threads["checkout-1"].At },
		"early end":    func(s shop) uint64 { return s.threads["main"].At },
		"null":         func(shop) uint64 { return 0 },
		"wild":         func(shop) uint64 { return 1 << 40 },
		"not a thread": func(s shop) uint64 { return s.NativeStack().Start + 3000 },
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(dumptest.Options{})
			d := read(t, s.Bytes(func() { s.threads["refund-1"].Set("linkNext", next(s)) }))
			mentions(t, "problems", fmt.Sprint(d.Problems), "the thread list is broken, and gave 5 of the VM's 5 threads")
			unchanged(t, d, sound)
		})
	}
}

func TestDamagedMetadata(t *testing.T) {
	d := dumptest.New(dumptest.Options{})
	bad, good := plain(d, "p/C.bad()V", 1), plain(d, "p/C.good()V", 2)
	d.Thread("lines", d.NewStack().CallIn().Interpret(good, 0).Interpret(bad, 0))
	d.Put(bad.DebugInfo+12, 0xFF)
	body := d.Compile(dumptest.Body{Calls: []dumptest.Call{{Method: good}, {Method: good}}})
	body.Inlined.Set("_byteCodeInfo", 0)
	d.Thread("inlining", d.NewStack().CallIn().Run(body).Interpret(good, 0))

	dump := read(t, d.Bytes())
	lines, inlining := walkOf(t, dump, "lines"), walkOf(t, dump, "inlining")
	equal(t, "frames", fmt.Sprint(lines.Result, " ", sketch(lines)), "NONE bad, good:2, [JNI call-in frame]")
	mentions(t, "problems", fmt.Sprint(dump.Problems), "the line table of p.C.bad")
	equal(t, "frames", fmt.Sprint(inlining.Result, " ", sketch(inlining)), "STACK_CORRUPT good:2")
	mentions(t, "reason", inlining.Reason, "inlined calls loop")
}

func TestMissingHeap(t *testing.T) {
	s := newShop(dumptest.Options{})
	sound := read(t, s.Bytes())
	s.Heap().Omitted = true
	d := read(t, s.Bytes())
	mentions(t, "problems", fmt.Sprint(d.Problems), `the lock of thread "worker-1" cannot be read: memory at`)
	unchanged(t, d, sound)
}

func TestEveryTruncation(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		file := newShop(o).Bytes()
		sound := read(t, file)
		complete := 0
		// The last bytes may be only the section header.
		for size := 2048; size < len(file)-64; size += 1021 {
			d := read(t, file[:size])
			if !d.Truncated || !strings.Contains(d.Problems[0], "cut short") {
				t.Fatalf("at %d bytes: truncated %v, problems %q", size, d.Truncated, d.Problems)
			}
			for _, w := range d.Walks {
				if w.Result == native.ResultFrameNotFound {
					mentions(t, fmt.Sprint("reason at ", size), w.Reason, "missing from the dump")
				} else if want := walkOf(t, sound, w.Thread); w.Result != want.Result || len(w.Frames) != len(want.Frames) {
					t.Fatalf("at %d bytes: thread %q gave %v, %s: %s", size, w.Thread, w.Result, w.Reason, sketch(&w))
				} else {
					complete++
				}
			}
		}
		if complete == 0 {
			t.Error("no walk was read in full from any cut")
		}
	})
}

func TestShrinkingFile(t *testing.T) {
	file := newShop(dumptest.Options{}).Bytes()
	d, err := readers.Read(t.Context(), bytes.NewReader(file[:len(file)-5000]), int64(len(file)))
	if err != nil || !d.Truncated {
		t.Fatalf("got %+v, %v; want a truncated dump", d, err)
	}
	equal(t, "main", walkOf(t, d, "main").Result, native.ResultNone)
	mentions(t, "reason", walkOf(t, d, "worker-2").Reason, "cut short")
}

// A flipper is a file with some bytes changed. It notes which pages are read.
type flipper struct {
	file  io.ReaderAt
	size  int64
	flips map[int64]byte
	pages []int64
}

func (f *flipper) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	for at, bits := range f.flips {
		if at >= offset && at < offset+int64(n) {
			p[at-offset] ^= bits
		}
	}
	if f.flips == nil {
		f.pages = append(f.pages, offset)
	}
	return n, err
}

// flipBytes damages the pages that the reader uses, wherever they are. That may change anything, but must end well.
func flipBytes(t *testing.T, f *flipper, rounds, flips int) {
	random := rand.New(rand.NewPCG(1, uint64(f.size)))
	for range rounds {
		f.flips = map[int64]byte{}
		for range 1 + random.IntN(flips) {
			f.flips[f.pages[random.IntN(len(f.pages))]+random.Int64N(4096)] = byte(1 + random.IntN(255))
		}
		d, err := readers.Read(t.Context(), f, f.size)
		checkOutcome(t, d, err)
	}
}

func checkOutcome(t *testing.T, d *native.Dump, err error) {
	t.Helper()
	if (d == nil) == (err == nil) {
		t.Fatalf("got %v and %v; want a dump or an error", d, err)
	}
	if d == nil {
		return
	}
	if _, err := json.Marshal(d); err != nil || len(d.Walks) == 0 {
		t.Fatalf("the dump has %d walks, and as JSON gives %v", len(d.Walks), err)
	}
	for _, w := range d.Walks {
		if w.Result != native.ResultNone && w.Reason == "" {
			t.Fatalf("thread %q has %v and no reason", w.Thread, w.Result)
		}
	}
}

// flipStack damages one thread's stack, from low up to high. No other thread may change.
func flipStack(t *testing.T, f *flipper, sound *native.Dump, thread string, low, high uint64, rounds int) {
	c, err := core.Open(f.file, f.size)
	if err != nil {
		t.Fatal(err)
	}
	segment, _ := c.SegmentAt(core.Address(low))
	random, changed := rand.New(rand.NewPCG(2, low)), 0
	for range rounds {
		f.flips = map[int64]byte{}
		for range 8 {
			f.flips[int64(segment.Offset+low-uint64(segment.Start)+random.Uint64N(high-low))] = byte(1 + random.IntN(255))
		}
		d, err := readers.Read(t.Context(), f, f.size)
		if err != nil {
			t.Fatal(err)
		}
		unchanged(t, d, sound, thread)
		if walkOf(t, d, thread).Result != native.ResultNone {
			changed++
		}
	}
	if changed == 0 {
		t.Errorf("no damage to thread %q was noticed", thread)
	}
}

func newFlipper(t *testing.T, file io.ReaderAt, size int64) (*flipper, *native.Dump) {
	f := &flipper{file: file, size: size}
	sound, err := readers.Read(t.Context(), f, size)
	if err != nil {
		t.Fatal(err)
	}
	return f, sound
}

func TestFlippedBytes(t *testing.T) {
	onEveryPlatform(t, func(t *testing.T, o dumptest.Options) {
		s := newShop(o)
		file := s.Bytes()
		f, sound := newFlipper(t, bytes.NewReader(file), int64(len(file)))
		flipBytes(t, f, 150, 40)
		bases := s.stacks["refund-1"].Bases
		flipStack(t, f, sound, "refund-1", bases[len(bases)-1]-64, bases[0], 50)
	})
}

// FuzzRead changes a sound dump, since random bytes would never get past the ELF header.
func FuzzRead(f *testing.F) {
	var files [][]byte
	for i, o := range []dumptest.Options{{}, {BigEndian: true, Narrow: true}} {
		s := newShop(o)
		array := s.Array("p/Item")
		s.threads["worker-1"].LockInflated(array, true).Buffer(s.Virtual("v", "PARKED", stackOf(s.Dump, "v")))
		s.threads["worker-2"].Await("BLOCKED", array)
		if i == 1 {
			s.threads["main"].Assert("a.c", 1, "x")
			s.RAS().Set("crashInfo", 0)
		}
		files = append(files, s.Bytes())
		f.Add(uint8(i), uint16(0), []byte{0x10, 0x20, 0xFF, 0x50, 0x00, 0x41})
	}
	f.Fuzz(func(t *testing.T, which uint8, cut uint16, edits []byte) {
		file := bytes.Clone(files[int(which)%len(files)])
		for ; len(edits) >= 3; edits = edits[3:] {
			file[int(edits[0])<<8|int(edits[1])] = edits[2]
		}
		file = file[:len(file)-int(cut)]
		d, err := readers.Read(t.Context(), bytes.NewReader(file), int64(len(file)))
		checkOutcome(t, d, err)
	})
}
