package assembly_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/triage/triage/native/internal/dotnet/assembly"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
	"github.com/triage/triage/native/internal/dotnet/metadata"
	"github.com/triage/triage/native/internal/dotnet/pdb"
)

func open(data []byte) (*assembly.Image, error) {
	return assembly.Open(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(wide bool) dlltest.Module {
	// The operands hold 0x28, which is the opcode of call.
	operands := []byte{0x1f, 0x28, 0x21, 0x28, 0x28, 0x28, 0x28, 0x28, 0x28, 0x28, 0x28, 0xfe, 0x0c, 0x28, 0x28, 0x45, 1, 0, 0, 0, 0x28, 0x28, 0x28, 0x28}
	return dlltest.Module{Name: "Shop", MVID: "00112233445566778899aabbccddeeff", Wide: wide, Embedded: wide, Methods: []dlltest.Method{
		{Type: "Shop.Cart", Name: "IPay.Pay", PInvoke: true},
		{
			Type: "Shop.Cart+Line", Name: "Add", File: "/src/Cart.cs",
			Code: []dlltest.Op{
				{Line: 9000, Raw: operands}, {Line: 12, Call: "IPay.Pay"}, {Raw: []byte{0xde, 0}},
				{Line: dlltest.Hidden, Call: "Log"}, {Raw: []byte{0x26}}, {Line: 3, File: "/src/Gen.cs", Raw: []byte{0x7a}},
			},
			Clauses: []dlltest.Clause{{Flags: 1, Try: 1, TryEnd: 3, Filter: 3, Handler: 5, HandlerEnd: 6}},
		},
	}}
}

func TestBuiltImage(t *testing.T) {
	for _, wide := range []bool{false, true} {
		dll, symbols := sample(wide).Build()
		image := must(open(dll))
		methods, debug := must(image.Methods()), must(image.Debug())
		if mvid := must(image.MVID()); mvid != sample(wide).MVID || methods.Name(2) != "Shop.Cart+Line.Add" || !methods.IsPInvoke(1) {
			t.Errorf("MVID %s, name %s", mvid, methods.Name(2))
		}
		if methods.Row(0x06000002) != 2 || methods.Row(0x06000000)+methods.Row(0x06000003)+methods.Row(0x0a000001) != 0 {
			t.Error("tokens give the wrong rows")
		}
		body := must(methods.Body(2))
		calls := []assembly.Call{
			{Offset: 24, End: 29, Resume: 29, Leaves: true, Name: "Pay", Row: 1},
			{Offset: 31, End: 36, Resume: 37, Name: "Log"},
			{Kind: assembly.Throw, Offset: 37, End: 38, Resume: 38},
		}
		if !slices.Equal(body.Calls, calls) || fmt.Sprint(body.Clauses) != "[{1 {24 31} {37 38} {31 37}}]" {
			t.Errorf("body %+v", body)
		}
		if debug.HasEmbedded() != wide || wide && !bytes.Equal(must(debug.Embedded()), symbols) {
			t.Error("the embedded PDB differs")
		}
		file := must(pdb.Parse(symbols, debug.SHA256))
		if got := fmt.Sprint(must(file.Points(2)), must(file.Document(2))); got != "[{0 9000 1} {24 12 1} {31 0 1} {37 3 2}]/src/Gen.cs" {
			t.Errorf("points %s", got)
		}
	}
}

func TestNativeImage(t *testing.T) {
	dll, _ := sample(false).Build()
	const cliEntry = 64 + 24 + 96 + 14*8
	clear(dll[cliEntry : cliEntry+8])
	if _, err := open(dll); !errors.Is(err, assembly.ErrNotManaged) {
		t.Error(err)
	}
}

// A reading is a line of metadata.jsonl, which System.Reflection.Metadata wrote.
type reading struct {
	MVID, Token, Name string
	GUID              string `json:"pdb_guid"`
	Size              int    `json:"il_size"`
	Regions           []region
	Calls             []call
	Points            []point
}

type region struct {
	Kind          string
	Try           int `json:"try_offset"`
	TryLength     int `json:"try_length"`
	Handler       int `json:"handler_offset"`
	HandlerLength int `json:"handler_length"`
	Filter        int `json:"filter_offset"`
}

type call struct {
	IL, End int
	Target  string
}

type point struct {
	IL, Line int
	File     string
}

func TestAgainstSystemReflectionMetadata(t *testing.T) {
	builds, _ := filepath.Glob(filepath.Join(dlltest.Corpus(t), "bin", "*"))
	compared := 0
	for _, folder := range builds {
		image := must(open(must(os.ReadFile(filepath.Join(folder, "Orders.dll")))))
		methods, debug := must(image.Methods()), must(image.Debug())
		symbols, err := os.ReadFile(filepath.Join(folder, "Orders.pdb"))
		if debug.HasEmbedded() {
			symbols, err = debug.Embedded()
		}
		file := must(pdb.Parse(must(symbols, err), debug.SHA256))
		for line := range bytes.Lines(must(os.ReadFile(filepath.Join(folder, "metadata.jsonl")))) {
			var want reading
			if err := json.Unmarshal(line, &want); err != nil {
				t.Fatal(err)
			}
			got := reading{MVID: must(image.MVID()), GUID: metadata.GUID(debug.ID[:])}
			if want.Token != "" {
				got = readMethod(methods, file, want.Token)
			}
			for i, c := range want.Calls {
				if dot := strings.LastIndexByte(c.Target, '.'); dot > 0 {
					want.Calls[i].Target = c.Target[dot+1:]
				}
			}
			for i, p := range want.Points {
				if p.Line == 0 {
					want.Points[i].File = ""
				}
			}
			compared++
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s:\n got %v\nwant %v", folder, got, want)
			}
		}
	}
	if compared < 400 {
		t.Errorf("only %d methods were compared", compared)
	}
}

func readMethod(methods *assembly.Methods, file *pdb.File, token string) reading {
	row := methods.Row(uint32(must(strconv.ParseUint(token, 0, 32))))
	body := must(methods.Body(row))
	r := reading{Token: token, Name: methods.Name(row), Size: body.Size}
	for _, c := range body.Clauses {
		kind := [...]string{assembly.Catch: "catch", assembly.Filter: "filter", assembly.Finally: "finally", assembly.Fault: "fault"}[c.Kind]
		r.Regions = append(r.Regions, region{kind, c.Try.Start, c.Try.End - c.Try.Start, c.Handler.Start, c.Handler.End - c.Handler.Start, c.Filter.Start})
	}
	for _, c := range body.Calls {
		r.Calls = append(r.Calls, call{c.Offset, c.End, c.Name})
	}
	for _, p := range must(file.Points(row)) {
		if p.Line == 0 {
			r.Points = append(r.Points, point{IL: p.Offset})
		} else {
			r.Points = append(r.Points, point{p.Offset, p.Line, must(file.Document(p.Document))})
		}
	}
	return r
}

func FuzzImage(f *testing.F) {
	for _, wide := range []bool{false, true} {
		dll, _ := sample(wide).Build()
		f.Add(dll)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		image, err := open(data)
		if err != nil {
			return
		}
		if mvid, err := image.MVID(); err == nil && len(mvid) != 32 {
			t.Errorf("MVID %q", mvid)
		}
		if debug, err := image.Debug(); err == nil && debug.HasEmbedded() {
			_, _ = debug.Embedded()
		}
		methods, err := image.Methods()
		for row := 1; err == nil && row <= methods.Count(); row++ {
			methods.Name(row)
			if body, err := methods.Body(row); err == nil && len(body.Calls) > 0 && body.Calls[len(body.Calls)-1].Resume > body.Size {
				t.Errorf("a call lies outside %+v", body)
			}
		}
	})
}
