package sysdump_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/core"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/openj9/javacore"
	"github.com/triage/triage/native/internal/openj9/sysdump/j9vm"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/spool"
	"github.com/triage/triage/native/internal/text"
)

const corpus = "../../../../../shared/corpus/openj9"

func unpackCore(t testing.TB, name string) *spool.File {
	t.Helper()
	packed, err := os.ReadFile(filepath.Join(corpus, name, "core.dmp.zst"))
	if err != nil {
		t.Skip("the corpus is not here")
	}
	r, err := zstd.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	file, err := spool.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	if _, err := io.Copy(file, r); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestCorpus(t *testing.T) {
	cores, _ := filepath.Glob(filepath.Join(corpus, "*", "core.dmp.zst"))
	if len(cores) == 0 {
		t.Skip("the corpus is not here")
	}
	for _, path := range cores {
		name := filepath.Base(filepath.Dir(path))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			large := name == "crowd"
			if large && testing.Short() {
				t.Skip("it unpacks to over a gigabyte")
			}
			file := unpackCore(t, name)
			f, d := newFlipper(t, file, file.Size())
			equal(t, "damage", fmt.Sprint(d.Truncated, d.Problems), "false []")
			compareWithJavacore(t, d, name)
			if !large {
				compareWithJdmpview(t, d, name)
				cutShort(t, file, d)
				flipBytes(t, f, 8, 400)
				low, high := stackBounds(t, file, walkOf(t, d, "main"))
				flipStack(t, f, d, "main", low, high, 4)
			}
		})
	}
}

// cutShort checks that a cut keeps the process's identity, and never looks like corruption.
func cutShort(t *testing.T, file *spool.File, sound *native.Dump) {
	facts := func(d *native.Dump) string { return fmt.Sprintln(d.Runtime, d.OS, d.Arch, d.PID, d.Time) }
	for _, perMille := range []int64{10, 500, 900, 970, 980, 990, 995, 999} {
		d, err := readers.Read(t.Context(), file, file.Size()*perMille/1000)
		if err != nil || !d.Truncated {
			t.Fatalf("cut at %d/1000: got %v", perMille, err)
		}
		equal(t, "facts", facts(d), facts(sound))
		if sound.Event == native.EventCrash && sound.Attrs["dump_event"] == "gpf" {
			equal(t, "event", d.Event, sound.Event)
		}
		if len(d.Walks) > len(sound.Walks) {
			t.Errorf("cut at %d/1000: %d walks, of %d", perMille, len(d.Walks), len(sound.Walks))
		}
		for _, w := range d.Walks {
			if w.Result == native.ResultStackCorrupt {
				equal(t, w.Reason, w.Result, walkByID(t, sound, w.ID).Result)
			}
		}
	}
}

func managed(w *native.Walk, describe func(native.Frame) string) (frames []string) {
	for _, f := range w.Frames {
		if f.Kind == native.KindManaged {
			frames = append(frames, describe(f))
		}
	}
	return frames
}

func walkByID(t *testing.T, d *native.Dump, id string) *native.Walk {
	t.Helper()
	i := slices.IndexFunc(d.Walks, func(w native.Walk) bool { return w.ID == id })
	if i < 0 {
		t.Fatalf("no thread %s", id)
	}
	return &d.Walks[i]
}

func compareWithJavacore(t *testing.T, d *native.Dump, name string) {
	path := filepath.Join(corpus, name, "javacore.txt")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if data, err = os.ReadFile(path + ".zst"); err == nil {
			data, err = zstd.DecodeTo(nil, data)
		}
	}
	dumps, errs := text.ReadAll(data, javacore.Format())
	if err != nil || len(errs) > 0 || len(dumps) != 1 {
		t.Fatalf("the javacore gave %d dumps, %v and %v", len(dumps), err, errs)
	}
	facts := func(d *native.Dump) string {
		w := d.Walks[d.Focus()]
		if !w.Failing {
			w = native.Walk{}
		}
		return fmt.Sprintln(d.PID, d.Time[:len("2006-01-02T15")], d.Version, d.OS, d.Arch, d.Event, d.Signal, d.FaultAddress, d.Module, w.Thread, w.Exception)
	}
	equal(t, "facts", facts(d), facts(dumps[0]))
	// In a crash inside the collector the javacore reports only that the dump agent took no access of its own.
	if name != "jit-gc-crash" {
		equal(t, "exclusive access", d.Attrs["exclusive_access"], dumps[0].Attrs["exclusive_access"])
	}

	if d.Module != "" {
		addresses := func(d *native.Dump) (all []native.Address) {
			for _, f := range d.Walks[d.Focus()].Frames {
				if f.Kind == native.KindNative && !f.Hidden {
					all = append(all, f.Address)
				}
			}
			return all
		}
		equal(t, "C frames", fmt.Sprint(addresses(d)), fmt.Sprint(addresses(dumps[0])))
	}

	describe := func(f native.Frame) string { return fmt.Sprintln(f.Function, f.File, f.Line, f.Compiled) }
	for _, want := range dumps[0].Walks {
		// The javacore is written a moment later, when these two of the VM's threads have moved on.
		if want.ID == "" || want.Thread == "Attach API wait loop" || want.Thread == "JIT-SamplerThread" {
			continue
		}
		got := walkByID(t, d, want.ID)
		waits := func(w *native.Walk) string {
			return fmt.Sprintln(w.Thread, w.OSID, w.Virtual, w.Lock, w.BlockedBy, w.Deadlocked)
		}
		equal(t, "thread", waits(got), waits(&want))
		equal(t, want.Thread, fmt.Sprint(managed(got, describe)), fmt.Sprint(managed(&want, describe)))
	}
}

// compareWithJdmpview holds each walk against the methods that !stack printed.
func compareWithJdmpview(t *testing.T, d *native.Dump, name string) {
	data, err := os.ReadFile(filepath.Join(corpus, name, "jdmpview-stack.txt"))
	if err != nil {
		t.Fatal(err)
	}
	describe := func(f native.Frame) string { return f.Function + f.Descriptor }
	for _, stack := range strings.Split(string(data), "> !stack ")[1:] {
		id, _, _ := strings.Cut(stack, "\n")
		got := walkByID(t, d, platform.HexAddress(id))
		ours := managed(got, describe)
		var theirs []string
		for line := range strings.Lines(stack) {
			if words := strings.Fields(line); len(words) == 4 && words[1] == "!j9method" {
				f, _ := openj9.ParseMethod(words[3])
				// It prints a native method twice where that has a compiled frame too.
				n := len(theirs)
				if n == 0 || theirs[n-1] != describe(f) || n < len(ours) && ours[n] == describe(f) {
					theirs = append(theirs, describe(f))
				}
			}
		}
		if got.Result == native.ResultStackCorrupt && len(theirs) > len(ours) {
			theirs = theirs[:len(ours)]
		}
		equal(t, got.Thread, fmt.Sprint(ours), fmt.Sprint(theirs))
	}
}

// stackBounds returns the part of a platform thread's stack that is in use.
func stackBounds(t *testing.T, file *spool.File, w *native.Walk) (low, high uint64) {
	c, err := core.Open(file, file.Size())
	if err != nil {
		t.Fatal(err)
	}
	vm, err := j9vm.Open(core.NewMemory(c), j9vm.Probe(t.Context(), c))
	if err != nil {
		t.Fatal(err)
	}
	id, _ := platform.ParseHex(w.ID)
	l, thread := vm.Blob.Layout(), j9vm.Address(id)
	stack := vm.Follow(thread, l.Struct("J9VMThread").Field("stackObject"))
	return vm.Get(thread, l.Struct("J9VMThread").Field("sp")), vm.Get(stack, l.Struct("J9JavaStack").Field("end"))
}

func BenchmarkRead(b *testing.B) {
	for _, name := range []string{"jit-snapshot", "crowd"} {
		b.Run(name, func(b *testing.B) {
			file := unpackCore(b, name)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := readers.Read(b.Context(), file, file.Size()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
