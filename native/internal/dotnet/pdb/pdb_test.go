package pdb

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

func build(code []dlltest.Op) []byte {
	_, data := dlltest.Module{
		MVID: "00112233445566778899aabbccddeeff", Methods: []dlltest.Method{{Type: "A", Name: "M", File: "/src/A.cs", Code: code}},
	}.Build()
	return data
}

func TestPointsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var code []dlltest.Op
		var want []Point
		offset := 0
		for _, line := range rapid.SliceOfN(rapid.IntRange(0, 1<<20), 1, 20).Draw(t, "lines") {
			op := dlltest.Op{Line: line, Raw: make([]byte, rapid.IntRange(1, 300).Draw(t, "size"))}
			if line == 0 {
				op.Line = dlltest.Hidden
			}
			code, want, offset = append(code, op), append(want, Point{offset, line, 1}), offset+len(op.Raw)
		}
		file, err := Parse(build(code), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := file.Points(1); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}

func TestWindowsPDBIsNamed(t *testing.T) {
	data := []byte("Microsoft C/C++ MSF 7.00\r\n\x1aDS\x00\x00\x00")
	if _, err := ReadID(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))); !errors.Is(err, ErrWindows) {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(build([]dlltest.Op{{Line: 4, Call: "A"}, {Line: dlltest.Hidden, Call: "B"}, {Line: 2, File: "/src/B.cs", Call: "C"}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data, nil)
		if err != nil {
			return
		}
		points, _ := file.Points(1)
		for _, p := range points {
			if p.Line > 0 && (p.Document < 1 || p.Document > file.Documents()) {
				t.Errorf("%+v has no document", p)
			}
			_, _ = file.Document(p.Document)
		}
	})
}
