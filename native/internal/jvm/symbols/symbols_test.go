package symbols

import (
	"archive/zip"
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/jvm/classfile/classfiletest"
)

// till builds this class, with its lines moved down by shift:
//
//	10  void open() { try { work();
//	11                } finally { tidy(); } }
//	20  void open(int n) { work(); }
//	30  void brief() { try { work(); } finally { tidy(); } }
//	    native void beep();
func till(shift int) []byte {
	b := classfiletest.New("a/Till", "Till.java")
	work, tidy := b.Call("work"), b.Call("tidy")
	const ret, astore0, aload0, athrow = 0xb1, 0x4b, 0x2a, 0xbf
	guarded := slices.Concat(work, tidy, []byte{ret, astore0}, tidy, []byte{aload0, athrow})
	handler := [][3]int{{0, 3, 7}}
	b.Add(classfiletest.Method{Name: "open", Descriptor: "()V", Code: guarded, CatchAll: handler, Lines: [][2]int{{3, 11 + shift}, {0, 10 + shift}}})
	b.Add(classfiletest.Method{Name: "open", Descriptor: "(I)V", Code: slices.Concat(work, []byte{ret}), Lines: [][2]int{{0, 20 + shift}}})
	b.Add(classfiletest.Method{Name: "brief", Descriptor: "()V", Code: guarded, CatchAll: handler, Lines: [][2]int{{0, 30 + shift}}})
	return b.Add(classfiletest.Method{Name: "beep", Descriptor: "()V"}).Bytes()
}

type files map[string][]byte

func (f files) zip(t testing.TB, method uint16) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		if err == nil {
			_, err = member.Write(f[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// open writes the files to a folder, and opens it or the named file in it.
func (f files) open(t testing.TB, name string) *Index {
	dir := t.TempDir()
	for name, data := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	x, err := Open([]string{filepath.Join(dir, name)})
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// stack parses frames. " with (I)V" may follow one, to give its descriptor.
func stack(t testing.TB, texts ...string) []native.Frame {
	var frames []native.Frame
	for _, text := range texts {
		text, descriptor, _ := strings.Cut(text, " with ")
		f, ok := jvm.ParseFrame(text)
		if !ok {
			t.Fatalf("%q is no frame", text)
		}
		f.Descriptor = descriptor
		frames = append(frames, f)
	}
	return frames
}

// last applies the symbols and describes the outermost frame.
func last(x *Index, version string, frames []native.Frame) string {
	x.Apply(&native.Dump{Version: version, Walks: []native.Walk{{Frames: frames}}})
	f := frames[len(frames)-1]
	return fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Type)
}

func TestPlacing(t *testing.T) {
	x := files{"a/Till.class": till(0)}.open(t, "")
	for _, c := range []struct {
		frames []string
		want   string
	}{
		{[]string{"a.Till.open(Till.java:10)"}, "Till.java:10 UNRECOGNIZED"},
		{[]string{"a.Till.open(Till.java:11)"}, "Till.java:11 FINALLY"},
		{[]string{"a.Till.open(Till.java:20)"}, "Till.java:20 UNRECOGNIZED"},
		{[]string{"a.Till.open(Bytecode PC:8)"}, "Till.java:11 FINALLY"},
		{[]string{"a.Till.open(Bytecode PC:3) with ()V"}, "Till.java:11 FINALLY"},
		{[]string{"a.Till.open(Bytecode PC:3) with (I)V"}, "Till.java:20 UNRECOGNIZED"},
		{[]string{"a.Till.open(Bytecode PC:3)"}, "Till.java:0 UNRECOGNIZED"},
		{[]string{"a.Till.open(Unknown Source)"}, "Till.java:0 UNRECOGNIZED"},
		{[]string{"a.Till.beep(Bytecode PC:0)"}, "Till.java:0 TRANSITION_TO_UNMANAGED"},
		{[]string{"a.Till.brief(Till.java:30)"}, "Till.java:30 UNRECOGNIZED"},
		{[]string{"b.C.work(C.java:1)", "a.Till.brief(Till.java:30)"}, "Till.java:30 UNRECOGNIZED"},
		{[]string{"b.C.tidy(C.java:1)", "a.Till.brief(Till.java:30)"}, "Till.java:30 FINALLY"},
		{[]string{"b.Till.open(Till.java:11)"}, "Till.java:11 UNRECOGNIZED"},
	} {
		if got := last(x, "", stack(t, c.frames...)); got != c.want {
			t.Errorf("%v: %s, want %s", c.frames, got, c.want)
		}
	}
	if warnings := x.Warnings(); len(warnings) > 0 {
		t.Error(warnings)
	}

	const inFinally = "a.Till.open(Till.java:11)"
	w := native.Walk{Causes: []native.Cause{{Frames: stack(t, inFinally)}}, Suppressed: []native.Cause{{Frames: stack(t, inFinally)}}}
	x.Apply(&native.Dump{Walks: []native.Walk{w}})
	if w.Causes[0].Frames[0].Type != native.FrameFinally || w.Suppressed[0].Frames[0].Type != native.FrameFinally {
		t.Errorf("causes were left out: %+v", w)
	}
}

func TestAnotherBuildIsReportedAndNotUsed(t *testing.T) {
	for misfit, want := range map[string]string{
		"a.Till.open(Till.java:12)":  "its method open has no line 12",
		"a.Till.shut(Till.java:10)":  "it has no method shut",
		"a.Till.open(Bytecode PC:4)": "no instruction at offset 4",
		"a.Till.open(Till.kt:10)":    "compiled from Till.java, not from Till.kt",
	} {
		x := files{"a/Till.class": till(0)}.open(t, "")
		got, warnings := last(x, "", stack(t, misfit, "a.Till.open(Till.java:11)")), x.Warnings()
		if got != "Till.java:11 UNRECOGNIZED" || len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%s: %s, %v", misfit, got, warnings)
		}
	}
}

func TestWarningsDoNotDependOnOrder(t *testing.T) {
	x := files{"a/Till.class": till(0)}.open(t, "")
	var group sync.WaitGroup
	for line := 59; line >= 50; line-- {
		frames := stack(t, fmt.Sprintf("a.Till.open(Till.java:%d)", line))
		group.Go(func() { last(x, "", frames) })
	}
	group.Wait()
	if warnings := x.Warnings(); len(warnings) != 1 || !strings.HasSuffix(warnings[0], "line 50") {
		t.Error(warnings)
	}
}

func TestSeveralBuilds(t *testing.T) {
	x := files{"old/a/Till.class": till(0), "new/a/Till.class": till(1)}.open(t, "")
	for frame, want := range map[string]string{
		"a.Till.open(Till.java:12)":  "Till.java:12 FINALLY",
		"a.Till.open(Till.java:11)":  "Till.java:11 UNRECOGNIZED",
		"a.Till.open(Bytecode PC:8)": "Till.java:0 FINALLY",
	} {
		if got := last(x, "", stack(t, frame)); got != want || len(x.Warnings()) > 0 {
			t.Errorf("%s: %s, want %s; %v", frame, got, want, x.Warnings())
		}
	}

	jar := files{"a/Till.class": till(0), "META-INF/versions/11/a/Till.class": till(100), "META-INF/versions/21/a/Till.class": till(200)}
	jar["META-INF/MANIFEST.MF"] = []byte("Multi-Release: true\n")
	x = files{"till.jar": jar.zip(t, zip.Deflate)}.open(t, "")
	for version, line := range map[string]int{"1.8.0_392": 11, "17.0.2+8": 111, "25": 211, "": 0} {
		if got := last(x, version, stack(t, "a.Till.open(Bytecode PC:8)")); got != fmt.Sprintf("Till.java:%d FINALLY", line) {
			t.Errorf("Java %q: %s", version, got)
		}
	}
}

func TestLayouts(t *testing.T) {
	jar := files{"a/Till.class": till(0)}.zip(t, zip.Deflate)
	war := files{"WEB-INF/lib/till.jar": jar}.zip(t, zip.Deflate)
	for name, data := range (files{
		"Till.class": till(0),
		"till.jar":   jar,
		"no-suffix":  jar,
		"script.jar": append([]byte("#!/bin/sh\nexit\n"), jar...),
		"boot.jar":   files{"BOOT-INF/lib/till.jar": jar}.zip(t, zip.Store),
		"own.war":    files{"WEB-INF/classes/a/Till.class": till(0)}.zip(t, zip.Deflate),
		"all.ear":    files{"shop.war": war}.zip(t, zip.Deflate),
	}) {
		x := files{name: data}.open(t, name)
		if got := last(x, "", stack(t, "a.Till.open(Till.java:11)")); got != "Till.java:11 FINALLY" || len(x.Warnings()) > 0 {
			t.Errorf("%s: %s, %v", name, got, x.Warnings())
		}
	}
}

func TestBadFilesGetWarnings(t *testing.T) {
	deep := []byte("core")
	for range maxNesting + 1 {
		deep = files{"in.jar": deep}.zip(t, zip.Store)
	}
	x := files{
		"1-broken.jar":       []byte("PK"),
		"2-deep.jar":         deep,
		"3-huge.jar":         files{"a/Till.class": make([]byte, maxClassSize+1)}.zip(t, zip.Deflate),
		"4-cut/a/Till.class": till(0)[:60],
		"good/a/Till.class":  till(0),
		"Shop.dll":           []byte("MZ"),
	}.open(t, "")
	// A loop of links must not matter, where the system allows one.
	_ = os.Symlink(x.paths[0], filepath.Join(x.paths[0], "loop"))
	if got := last(x, "", stack(t, "a.Till.open(Till.java:11)")); got != "Till.java:11 FINALLY" {
		t.Error(got)
	}
	want := []string{"not a valid zip file", "nest more than", "larger than", "damaged at byte"}
	if warnings := x.Warnings(); !slices.EqualFunc(warnings, want, strings.Contains) {
		t.Errorf("%q, want %q", warnings, want)
	}

	x = files{"Shop.dll": []byte("MZ")}.open(t, "")
	x.Apply(&native.Dump{Runtime: native.RuntimeDotnet, Walks: []native.Walk{{Frames: stack(t, "a.Till.open(Till.java:11)")}}})
	before := len(x.Warnings())
	if last(x, "", stack(t, "a.Till.open(Till.java:11)")); before != 0 || len(x.Warnings()) != 1 {
		t.Errorf("symbols without classes: %d warnings for .NET, then %v", before, x.Warnings())
	}
	if _, err := Open([]string{filepath.Join(t.TempDir(), "missing")}); err == nil {
		t.Error("a missing path was opened")
	}
}

func FuzzArchive(f *testing.F) {
	jar := files{"a/Till.class": till(0)}.zip(f, zip.Store)
	f.Add(jar)
	f.Add(files{"in.jar": jar}.zip(f, zip.Store))
	f.Add(files{"in.jar": jar}.zip(f, zip.Deflate))
	f.Fuzz(func(t *testing.T, data []byte) {
		x := files{"x.jar": data}.open(t, "")
		if got := last(x, "", stack(t, "a.Till.open(Bytecode PC:8)", "a.Till.brief(Till.java:30)")); !strings.HasPrefix(got, "Till.java:30") {
			t.Errorf("what the dump said became %s", got)
		}
	})
}

func TestVersionsCountOnlyInAMultiReleaseJar(t *testing.T) {
	for manifest, line := range map[string]int{
		"Manifest-Version: 1.0\r\nmulti-release: TRUE\r\n": 111,
		"Manifest-Version: 1.0\n":                          11,
		"Multi-Release: false\n":                           11,
		"A: b\n\nName: a/\nMulti-Release: true\n":          11,
		"": 11,
	} {
		jar := files{"a/Till.class": till(0), "META-INF/versions/11/a/Till.class": till(100), "META-INF/versions/old/a/Till.class": till(200)}
		if manifest != "" {
			jar["META-INF/MANIFEST.MF"] = []byte(manifest)
		}
		x := files{"till.jar": jar.zip(t, zip.Deflate)}.open(t, "")
		if got := last(x, "17", stack(t, "a.Till.open(Bytecode PC:8)")); got != fmt.Sprintf("Till.java:%d FINALLY", line) {
			t.Errorf("%q: %s", manifest, got)
		}
	}
}

func TestInlinedKotlinLines(t *testing.T) {
	b := classfiletest.New("a/TillKt", "Till.kt")
	b.SourceMap = "SMAP\nTill.kt\nKotlin\n*S Kotlin\n*F\n1 Till.kt\n2 Money.kt\n*L\n1#1,9:1\n70#2,2:10\n*S KotlinDebug\n*F\n1 Till.kt\n*L\n4#1:10\n*E\n"
	work := b.Call("work")
	b.Add(classfiletest.Method{Name: "open", Descriptor: "()V", Code: slices.Concat(work, work, work), Lines: [][2]int{{0, 4}, {3, 10}, {6, 11}}})
	x := files{"a/TillKt.class": b.Bytes()}.open(t, "")
	for place, want := range map[string]string{"Till.kt:4": "Till.kt:4", "Till.kt:10": "Till.kt:4", "Bytecode PC:3": "Till.kt:4", "Till.kt:11": "Money.kt:71"} {
		frames := stack(t, "a.TillKt.open("+place+")")
		// The second time, the frames are as they come back from JSON lines.
		for range 2 {
			if got := last(x, "", frames); got != want+" UNRECOGNIZED" || len(x.Warnings()) > 0 {
				t.Errorf("%s: %s, %v", place, got, x.Warnings())
			}
		}
	}
}
