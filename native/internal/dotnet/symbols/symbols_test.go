package symbols

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/dotnet/dlltest"
)

const mvid, otherMVID = "00112233445566778899aabbccddeeff", "ffeeddccbbaa99887766554433221100"

// shop's first method has a statement for each way of finding a call.
func shop() dlltest.Module {
	leave, endfinally, throw, nop := []byte{0xde, 0}, []byte{0xdc}, []byte{0x7a}, []byte{0}
	return dlltest.Module{Name: "Shop", MVID: mvid, Methods: []dlltest.Method{
		{
			Type: "Shop.Cart", Name: "Pay", File: "/src/Cart.cs",
			Code: []dlltest.Op{
				0: {Line: 10, Call: "Log"}, 1: {Line: 11, Call: "Log"}, 2: {Line: 12, Call: "Invoke"}, 3: {Line: 13, Raw: nop},
				4: {Line: 14, Call: "Charge"}, 5: {Raw: leave},
				6: {Line: dlltest.Hidden, Call: "Dispose"}, 7: {Line: 17, Call: "Close"}, 8: {Raw: endfinally},
				9: {Line: 19, Call: "Close"}, 10: {Line: 20, Call: "Small"}, 11: {Line: 21, Raw: throw},
				12: {Line: 22, Call: "strlen"}, 13: {Line: 23, Call: "Rare"}, 14: {Line: 24, Call: "Check"}, 15: {Raw: leave},
				16: {Line: dlltest.Hidden, Raw: nop}, 17: {Line: 26, Call: "Check"}, 18: {Line: 27, Raw: leave},
			},
			Clauses: []dlltest.Clause{
				{Flags: 2, Try: 4, TryEnd: 6, Handler: 6, HandlerEnd: 9},
				{Flags: 1, Try: 14, TryEnd: 16, Filter: 16, Handler: 18, HandlerEnd: 19},
			},
		},
		{Type: "Shop.Cart", Name: "Small", File: "/src/Cart.cs", Code: []dlltest.Op{{Line: 40, Call: "Deep"}, {Line: 41, Call: "FailFast"}, {Line: 42, Raw: nop}}},
		{Type: "Shop.Cart", Name: "strlen", PInvoke: true},
	}}
}

func open(t *testing.T, paths ...string) *Index {
	t.Helper()
	x, err := Open(paths)
	if err != nil {
		t.Fatal(err)
	}
	return x
}

func at(index int) uint32 { return uint32(shop().Methods[0].Offset(index)) }

func site(offset uint32, callee string) Site {
	return Site{Module: "Shop.dll", MVID: mvid, Token: 0x06000001, Offset: offset, Callee: Callee{CalleeManaged, callee}}
}

func TestCallSites(t *testing.T) {
	const finally, filter = native.FrameFinally, native.FrameExceptionFilter
	kind := func(s Site, k CalleeKind) Site { s.Callee.Kind = k; return s }
	funclet := func(s Site) Site { s.InFinally = true; return s }
	for _, embedded := range []bool{false, true} {
		module := shop()
		module.Embedded, module.Wide = embedded, embedded
		x := open(t, module.Write(t))
		for name, c := range map[string]struct {
			site      Site
			line      int
			frameType native.CLRDataDetailedFrameType
		}{
			"in the reported statement":        {site(at(4), "Charge"), 14, 0},
			"in the statement before":          {site(at(2), "Log"), 11, 0},
			"the same callee twice":            {site(at(1), "Log"), 10, 0},
			"through a delegate":               {site(at(3), "Anything"), 12, 0},
			"a copied finally":                 {site(at(9), "Close"), 17, finally},
			"the same call after the finally":  {site(at(10), "Close"), 19, 0},
			"hidden code has the line before":  {site(at(7), "Dispose"), 14, finally},
			"through an inlined method":        {site(at(11), "Deep"), 20, 0},
			"a throw":                          {kind(site(at(12), ""), CalleeRuntime), 21, 0},
			"a fault stays where it is":        {kind(site(at(12), ""), CalleeNone), 22, 0},
			"a P/Invoke":                       {kind(site(at(13), ""), CalleeNative), 22, 0},
			"the only such call, far away":     {site(at(0), "Rare"), 23, 0},
			"a filter's condition":             {site(at(17), "Check"), 26, filter},
			"an unknown callee":                {site(at(13), "Unknown"), 23, 0},
			"epilogue":                         {site(Epilogue, "Close"), 19, 0},
			"epilogue of a funclet":            {funclet(site(Epilogue, "Close")), 17, finally},
			"prologue":                         {site(Prologue, "Close"), 10, 0},
			"no mapping":                       {site(NoMapping, "Close"), 0, 0},
			"no mapping in a funclet":          {funclet(site(NoMapping, "Unknown")), 0, finally},
			"an offset past the end of the IL": {site(9999, "Log"), 0, 0},
			"a stub's token":                   {Site{MVID: mvid, Token: 0x06000000}, 0, 0},
		} {
			if got := x.Locate(c.site); got.Line != c.line || got.Type != c.frameType || (got.File == "/src/Cart.cs") != (c.line > 0) {
				t.Errorf("%s: got %+v, want line %d, %v", name, got, c.line, c.frameType)
			}
		}
		if got := x.Locate(Site{MVID: mvid, Token: 0x06000002, Offset: 10, Callee: Callee{Kind: CalleeRuntime}}); !got.FailFast || got.Line != 41 {
			t.Errorf("FailFast: got %+v", got)
		}
		if w := x.Warnings(); len(w) > 0 {
			t.Error(w)
		}
	}
}

func TestMatchingAndWarnings(t *testing.T) {
	dll, pdb := shop().Build()
	other := shop()
	other.MVID = otherMVID
	otherDLL, otherPDB := other.Build()
	other.MVID, other.Embedded = mvid, true
	embedded, _ := other.Build()
	flip := func(data []byte, at int) []byte { data = bytes.Clone(data); data[at] ^= 0x55; return data }
	type files = map[string][]byte
	for name, c := range map[string]struct {
		files   files
		line    int
		typed   bool
		warning string
	}{
		"renamed":             {files{"a.EXE": dll, "b.pdb": pdb, "notes.txt": nil, "Shop.dll": otherDLL}, 17, true, ""},
		"nothing of its name": {files{"Other.dll": otherDLL}, 0, false, "helped no .NET frame"},
		"a zip":               {files{"a.zip": zipped(files{"bin/Shop.dll": dll, "bin/Shop.pdb": pdb})}, 17, true, ""},
		"a package's symbols": {files{"Shop.dll": dll, "Shop.1.0.snupkg": zipped(files{"lib/Shop.pdb": pdb})}, 17, true, ""},
		"a single file":       {files{"Shop.Api": bundle(6, false, dll), "Shop.pdb": pdb}, 17, true, ""},
		"one from .NET 5":     {files{"Shop": bundle(2, false, dll), "Shop.pdb": pdb}, 17, true, ""},
		"one in a zip":        {files{"a.zip": zipped(files{"Shop": bundle(6, true, dll), "Shop.pdb": pdb})}, 17, true, ""},
		"one with no PDB":     {files{"Shop": bundle(6, true, dll)}, 0, true, "Shop!Shop.dll: has no PDB"},
		"a cut single file":   {files{"Shop": bundle(6, false, dll)[:200]}, 0, false, "Shop: cannot look for DLLs"},
		"a cut zip":           {files{"a.zip": zipped(files{"Shop.dll": dll})[:99]}, 0, false, "a.zip: cannot look for DLLs"},
		"another build":       {files{"shop.dll": otherDLL, "Shop.pdb": otherPDB}, 0, false, "shop.dll: is another build"},
		"another build's PDB": {files{"Shop.dll": dll, "Shop.pdb": otherPDB}, 0, true, "Shop.pdb: is from another build"},
		"no PDB":              {files{"Shop.dll": dll}, 0, true, "Shop.dll: has no PDB"},
		"Windows PDB":         {files{"Shop.dll": dll, "Shop.pdb": []byte("Microsoft C/C++ MSF 7.00")}, 0, true, "Windows PDB"},
		"cut DLL":             {files{"Shop.dll": dll[:700], "Shop.pdb": pdb}, 0, false, "Shop.dll: cannot read the DLL"},
		"cut PDB":             {files{"Shop.dll": dll, "Shop.pdb": pdb[:150]}, 0, true, "Shop.pdb: cannot read the PDB"},
		"a changed byte":      {files{"Shop.dll": dll, "Shop.pdb": flip(pdb, len(pdb)-50)}, 0, true, "checksum"},
		"a sound second copy": {files{"Shop.dll": dll, "A.pdb": flip(pdb, len(pdb)-50), "B.pdb": pdb}, 17, true, "A.pdb"},
		"damaged embedded":    {files{"Shop.dll": flip(embedded, len(embedded)-150)}, 0, true, "embedded PDB"},
	} {
		folder := t.TempDir()
		for file, data := range c.files {
			dlltest.WriteFile(t, filepath.Join(folder, file), data)
		}
		x := open(t, folder)
		if len(x.Warnings()) > 0 {
			t.Errorf("%s: warned before any dump needed symbols", name)
		}
		x.Locate(Site{Module: "System.Private.CoreLib.dll", MVID: strings.Repeat("1", 32), Token: 0x06000001})
		x.Locate(site(at(9), "Close"))
		got, warnings := x.Locate(site(at(9), "Close")), x.Warnings()
		if got.Line != c.line || (got.Type == native.FrameFinally) != c.typed ||
			len(warnings) != min(len(c.warning), 1) || !strings.Contains(strings.Join(warnings, ""), c.warning) {
			t.Errorf("%s: got %+v, warnings %q", name, got, warnings)
		}
	}
}

func TestOpen(t *testing.T) {
	if _, err := Open([]string{filepath.Join(t.TempDir(), "missing")}); err == nil {
		t.Error("a missing path is no error")
	}
	none := open(t)
	none.Classify(&native.Dump{})
	if none.Locate(site(0, "Log")) != (Place{}) || none.Warnings() != nil {
		t.Error("no symbols gave something")
	}
	if got := open(t, filepath.Join(shop().Write(t), "Shop.dll")).Locate(site(0, "Log")); got.Line != 10 {
		t.Errorf("a DLL given by name does not find the PDB beside it: %+v", got)
	}
}

func TestFilesAreReadOnce(t *testing.T) {
	folder := shop().Write(t)
	x := open(t, folder)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := x.Locate(site(at(9), "Close")); got.Line != 17 {
				t.Errorf("got %+v", got)
			}
		})
	}
	group.Wait()
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	if got := x.Locate(Site{MVID: mvid, Token: 0x06000002}); got.Line != 40 {
		t.Errorf("got %+v", got)
	}
}

func classify(x *Index, callee string, lines ...int) string {
	frames := []native.Frame{clr.Frame(callee)}
	for _, line := range lines {
		f := clr.Frame("Shop.Cart.Pay()")
		f.File, f.Line = `C:\ci\Cart.cs`, line
		frames = append(frames, f)
	}
	x.Classify(&native.Dump{Walks: []native.Walk{{Causes: []native.Cause{{Frames: frames}}}}})
	return strings.ReplaceAll(dlltest.Sketch(frames[1:]), "Shop.Cart.Pay:", "")
}

func TestClassifyText(t *testing.T) {
	moved, same, rewritten := shop(), shop(), shop()
	moved.MVID, same.MVID, rewritten.MVID = otherMVID, otherMVID, otherMVID
	moved.Methods[0].Code[7].Line = 18
	rewritten.Methods[0].Clauses = nil
	right := shop().Write(t)
	for name, c := range map[string]struct {
		folders  []string
		callee   string
		lines    []int
		want     string
		warnings int
	}{
		"one build":                {[]string{right}, "A.Close()", []int{17, 26, 10}, "17=FINALLY 26=EXCEPTION_FILTER 10", 0},
		"the Dispose of a using":   {[]string{right}, "A.Dispose()", []int{14}, "14=FINALLY", 0},
		"the try on the same line": {[]string{right}, "A.Charge()", []int{14}, "14", 0},
		"one of two builds fits":   {[]string{right, moved.Write(t)}, "A.Close()", []int{17}, "17=FINALLY", 0},
		"two builds agree":         {[]string{right, same.Write(t)}, "A.Close()", []int{17}, "17=FINALLY", 0},
		"two builds disagree":      {[]string{right, rewritten.Write(t)}, "A.Close()", []int{17}, "17", 0},
		"another frame misfits":    {[]string{right}, "A.Close()", []int{17, 99}, "17 99", 1},
	} {
		x := open(t, c.folders...)
		if got := classify(x, c.callee, c.lines...); got != c.want || len(x.Warnings()) != c.warnings {
			t.Errorf("%s: got %q, warnings %q", name, got, x.Warnings())
		}
	}
}

func TestDamageNeverGivesAnotherFile(t *testing.T) {
	dll, pdb := shop().Build()
	random, folder := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	for range 300 {
		files := [][]byte{bytes.Clone(dll), bytes.Clone(pdb)}
		for range 1 + random.IntN(4) {
			data := files[random.IntN(2)]
			data[random.IntN(len(data))] = byte(random.Uint32())
		}
		dlltest.WriteFile(t, filepath.Join(folder, "Shop.dll"), files[0])
		dlltest.WriteFile(t, filepath.Join(folder, "Shop.pdb"), files[1])
		x := open(t, folder)
		classify(x, "A.Close()", 17)
		for i := range shop().Methods[0].Code {
			if got := x.Locate(site(at(i), "Deep")); got.File != "" && got.File != "/src/Cart.cs" {
				t.Fatalf("got %+v", got)
			}
		}
	}
}
