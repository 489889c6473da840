package read_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/triage/triage/native/read"
)

// bothWays reads data from a file named "-" and from standard input, which must agree.
func bothWays(t *testing.T, data []byte) *outcome {
	t.Helper()
	path := write(t, filepath.Join(t.TempDir(), "-"), data)
	fromFile, piped := readFiles(t, read.Options{Jobs: 2}, path), readBytes(t, data)
	if got := strings.ReplaceAll(strings.Join(fromFile.events, "\n"), path, "-"); got != strings.Join(piped.events, "\n") {
		t.Errorf("from a file:\n%s\npiped: %q", got, piped.events)
	}
	return piped
}

// noise returns lines that do not compress well.
func noise(size int) []byte {
	random := rand.New(rand.NewPCG(3, 4))
	var out []byte
	for len(out) < size {
		out = fmt.Appendf(out, "%x\n", random.Uint64())
	}
	return out
}

func TestTarMembersThatHoldData(t *testing.T) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, kind := range []byte{tar.TypeSymlink, tar.TypeFifo, tar.TypeCont, tar.TypeLink, tar.TypeReg} {
		var data []byte
		if kind == tar.TypeCont || kind == tar.TypeReg {
			data = trace("a", 1)
		}
		if err := archive.WriteHeader(&tar.Header{Name: "../" + string(kind), Typeflag: kind, Size: int64(len(data))}); err != nil {
			t.Fatal(err)
		}
		_, _ = archive.Write(data)
	}
	_ = archive.Close()
	want := []string{"dump -!../7:1", "file -!../7 with 1", "dump -!../0:1", "file -!../0 with 1", "done 0"}
	if got := bothWays(t, out.Bytes()); !slices.Equal(got.events, want) {
		t.Errorf("got %q", got.events)
	}
}

func TestNestedArchives(t *testing.T) {
	inner := zipped(zip.Store, member{"dir/", nil}, member{"dir/b.log.gz", gzipped(trace("b", 1))}, member{".git/c", trace("c", 1)})
	got := bothWays(t, zstded(tarred(member{"./a.log", trace("a", 1)}, member{"in.zip", inner}, member{"pic", []byte("\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR\x00\x00\x01\x02")})))
	want := []string{"dump -!a.log:1", "file -!a.log with 1", "dump -!in.zip!dir/b.log.gz:1", "file -!in.zip!dir/b.log.gz with 1", "file -!pic with 0", "done 0"}
	if !slices.Equal(got.events, want) {
		t.Errorf("got %q", got.events)
	}
}

func TestLargeZipInAStreamLeavesNoFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	got := readBytes(t, zipped(zip.Store, member{"big", bytes.Repeat([]byte("filler\n"), 3<<20)}, member{"a", trace("a", 1)}))
	if left, _ := os.ReadDir(dir); len(got.dumps) != 1 || len(got.errs) > 0 || len(left) > 0 {
		t.Errorf("%q, left %v", got.events, left)
	}
}

func TestOtherCompressions(t *testing.T) {
	bzipped, err := hex.DecodeString("425a6839314159265359a9daf353000006d9800010100000102640140a200022000f508069a682a4bb4c7e0a1bc5dc914e14242a76bcd4c0")
	must(t, err)
	if got := bothWays(t, bzipped); len(got.dumps) != 1 {
		t.Errorf("bzip2: %q", got.events)
	}
	for magic, name := range map[string]string{"\xfd7zXZ\x00\x00": "xz", "7z\xbc\xaf\x27\x1c\x00": "7z"} {
		if got := bothWays(t, []byte(magic)); len(got.errs) != 1 || !strings.Contains(got.errs[0], "cannot read "+name) {
			t.Errorf("%s: %q", name, got.errs)
		}
	}
}

func TestCutShortNeverPassesSilently(t *testing.T) {
	first, second := trace("first", 3), slices.Concat(noise(300<<10), trace("second", 3), noise(2000))
	members := []member{{"a", first}, {"b", second}}
	jar := zipped(zip.Store, member{"x", noise(100)})
	for name, whole := range map[string][]byte{
		"gzip":       gzipped(slices.Concat(first, second)),
		"zstd":       zstded(slices.Concat(first, second)),
		"zip":        zipped(zip.Deflate, members...),
		"stored zip": zipped(zip.Store, members[0], member{"lib.jar", jar}, members[1]),
		"tar":        tarred(members...),
		"tar.gz":     gzipped(tarred(members...)),
	} {
		for _, size := range []int{5, 1024, len(whole) * 3 / 4, len(whole) - 1} {
			got := bothWays(t, whole[:size])
			told := len(got.errs) > 0 || len(got.dumps) > 0 && got.dumps[len(got.dumps)-1].Truncated
			if !told && (name != "tar" || size > 5) {
				t.Errorf("%s cut at %d passed silently: %q", name, size, got.events)
			}
			if size > len(whole)/2 && (len(got.dumps) == 0 || len(got.dumps[0].Walks[0].Frames) != 3) {
				t.Errorf("%s cut at %d lost what was there: %q", name, size, got.events)
			}
		}
	}
}

func TestCutInsideADumpIsNoError(t *testing.T) {
	whole := gzipped(trace("deep", 50_000))
	got := bothWays(t, whole[:len(whole)/2])
	if len(got.errs) > 0 || len(got.dumps) != 1 || !got.dumps[0].Truncated || !slices.Equal(got.dumps[0].Problems, []string{"the gzip stream is cut short"}) {
		t.Errorf("%q", got.events)
	}
}

func TestWrongChecksumIsAnError(t *testing.T) {
	gz := gzipped(trace("a", 1))
	gz[len(gz)-6] ^= 1
	damaged := bytes.Replace(zipped(zip.Store, member{"a", trace("xyz", 1)}, member{"b", trace("b", 1)}), []byte("xyz"), []byte("XYZ"), 1)
	for _, data := range [][]byte{gz, damaged} {
		if got := bothWays(t, data); len(got.errs) != 1 || !strings.Contains(got.errs[0], "checksum") || len(got.dumps) == 0 {
			t.Errorf("%q", got.events)
		}
	}
}

func TestNestingLimit(t *testing.T) {
	data := trace("a", 1)
	for range 10 {
		data = gzipped(data)
	}
	if got := readBytes(t, data); len(got.dumps) != 1 {
		t.Errorf("at the limit: %q", got.events)
	}
	if got := readBytes(t, gzipped(data)); len(got.errs) != 1 || !strings.Contains(got.errs[0], "nested more than 10") {
		t.Errorf("past it: %q", got.events)
	}
}

func TestExpansionLimit(t *testing.T) {
	// Zstandard frames may follow one another, so this is 4 GiB of zeros.
	bomb := gzipped(bytes.Repeat(zstded(make([]byte, 4<<20)), 1024))
	got := readBytes(t, zipped(zip.Store, member{"a", trace("a", 1)}, member{"bomb", bomb}))
	if len(got.dumps) != 1 || len(got.errs) != 1 || !strings.Contains(got.errs[0], "expands past the limit") {
		t.Errorf("%q", got.events)
	}
}

func FuzzEach(f *testing.F) {
	f.Add(zipped(zip.Store, member{"a", trace("a", 1)}))
	f.Add(zipped(zip.Deflate, member{"a", walks(1)})[:150])
	f.Add(tarred(member{"a", gzipped(trace("a", 1))}))
	f.Add(zstded([]byte(`[{"thread":"a"}]`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		got := readBytes(t, data)
		for _, err := range got.errs {
			if strings.Contains(err, "internal error") {
				t.Fatal(err)
			}
		}
		if got.events[len(got.events)-1] != "done 0" {
			t.Fatal(got.events)
		}
	})
}
