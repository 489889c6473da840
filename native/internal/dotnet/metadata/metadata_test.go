package metadata

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

// The values are the examples of ECMA-335 II.23.2.
func TestCompressedIntegers(t *testing.T) {
	for data, want := range map[string]int{"\x03": 3, "\x80\x80": 0x80, "\xae\x57": 0x2e57, "\xc0\x00\x40\x00": 0x4000, "\xdf\xff\xff\xff": 0x1fffffff} {
		if got := (&Blob{Data: []byte(data)}).Uint(); got != want {
			t.Errorf("unsigned %x: got %d", data, got)
		}
	}
	for data, want := range map[string]int{"\x06": 3, "\x7b": -3, "\x80\x80": 64, "\x01": -64, "\x80\x01": -8192, "\xc0\x00\x00\x01": -268435456} {
		if got := (&Blob{Data: []byte(data)}).Int(); got != want {
			t.Errorf("signed %x: got %d", data, got)
		}
	}
	for _, data := range []string{"", "\x80", "\xc0\x00\x00", "\xff\x00\x00\x00"} {
		if b := (&Blob{Data: []byte(data)}); b.Uint() != 0 || b.Err == nil {
			t.Errorf("%x: no error", data)
		}
	}
}

func TestCompressedIntegersRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		u, s := rapid.IntRange(0, 1<<29-1).Draw(t, "u"), rapid.IntRange(-1<<28, 1<<28-1).Draw(t, "s")
		b := Blob{Data: append(dlltest.Unsigned(u), dlltest.Signed(s)...)}
		if b.Uint() != u || b.Int() != s || len(b.Data) > 0 || b.Err != nil {
			t.Fatalf("%+v", b)
		}
	})
}

func TestIndexesWidenWithTheirTables(t *testing.T) {
	var l layout
	for _, c := range []struct {
		rows                     uint32
		simple, tag1, tag3, tag5 int
	}{{2047, 2, 2, 2, 2}, {2048, 2, 2, 2, 4}, {8192, 2, 2, 4, 4}, {32768, 2, 4, 4, 4}, {65536, 4, 4, 4, 4}} {
		l.rows[MethodDef] = c.rows
		w := l.columns()
		if w[TypeDef][5] != c.simple || w[MethodSpec][0] != c.tag1 || w[CustomAttribute][1] != c.tag3 || w[CustomAttribute][0] != c.tag5 {
			t.Errorf("%d methods: %v %v %v", c.rows, w[TypeDef], w[MethodSpec], w[CustomAttribute])
		}
	}
}
