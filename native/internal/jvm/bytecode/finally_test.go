package bytecode

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
)

// In these, b8 0001 calls a method of the try block and b8 0002 one of the finally block.
var shapes = []struct {
	name     string
	dialect  Dialect
	code     string
	catchAll [][3]int
	want     string
}{
	{"both copies", ClassFile, "b80001 b80002 a70009 4c b80002 2b bf b80002 b1", [][3]int{{0, 3, 9}}, "[{3 6} {9 15}]"},
	{"a typed handler is a catch", ClassFile, "b80001 b80002 a70009 4c b80002 2b bf b1", nil, "[]"},
	{"synchronized", ClassFile, "b80001 2b c3 a70008 4d 2b c3 2c bf b1", [][3]int{{0, 5, 8}, {8, 11, 8}}, "[]"},
	{"a catch of everything", ClassFile, "b80001 b1 4c 2b b80002 b1", [][3]int{{0, 3, 4}}, "[]"},
	{"ends in return", ClassFile, "990010 b80001 b80002 b1 4c b80002 b1 00 b80002 b1", [][3]int{{3, 6, 10}}, "[{6 16}]"},
	{"the copy after the handler", ClassFile, "b80001 a70009 4c b80002 2b bf b80002 b80002 b1", [][3]int{{0, 6, 6}}, "[{6 15}]"},
	{"a copy that is entered at its loop's test", ClassFile, "b80001 a70015 4c a70006 b80002 b80003 9afffa 2b bf b80002 b80003 9afffa b1", [][3]int{{0, 6, 6}}, "[{6 30}]"},
	{
		"ecj's two resources", ClassFile,
		// The try block and close; the first handler; one that adds its exception to that one's, and closes.
		"b80001 2d b60005 b1 4c 2d b60005 2b bf 4d 2b c70008 2c 4c a7000d 2b 2c a50008 2b 2c b60006 2d b60005 2b bf", [][3]int{{0, 3, 8}, {0, 15, 15}}, "[]",
	},
	{
		"a block that suspends", ClassFile,
		"1a aa0000 00000064 00000000 00000002 0000001b 0000002e 00000049" + // the switch, to 28, 47 and 74
			"b80001 2d 2d 04 b50007 b80002 59 2a a60008 2a b0 b80009 57 b1" +
			"4c 2d 2d 2b b50008 2d 05 b50007 b80002 59 2a a6000d 2a b0 2d b40008 4c b80009 57 2b bf",
		[][3]int{{28, 31, 52}}, "[{31 51} {52 85}]",
	},
	{"one shared copy", ClassFile, "b80001 a70004 57 b80002 b1 b80001", [][3]int{{0, 6, 6}}, "[{6 11}]"},
	{"subroutine", ClassFile, "b80001 a8000a b1 4c a80005 2b bf 4d b80002 a902 b80001", [][3]int{{0, 6, 7}}, "[{13 19}]"},
	{"subroutine of synchronized", ClassFile, "b80001 a80004 b1 4d 2b c3 a902", nil, "[]"},
	{"wide and short locals", ClassFile, "b80001 2a b80002 b1 c43a0100 1905 b80002 c4190100 bf", [][3]int{{0, 3, 8}}, "[{3 7} {8 22}]"},
	{
		"switches are padded differently", ClassFile,
		"b80001 1a ab000000 0000000c 00000000 b1 4c 1a ab 00000009 00000000 2b bf", [][3]int{{0, 3, 17}}, "[{3 16} {17 30}]",
	},
	{
		"ROM opcodes, low byte first", ROMLittleEndian,
		"b80100 d7 b40300 e700b90200 ba01000000 ac e2000100 d7 b40300 e700b90200 ba02000000 dd000100 bf", [][3]int{{0, 3, 18}}, "[{3 17} {18 41}]",
	},
	{"ROM jumps, low byte first", ROMLittleEndian, "b80100 ac 4c 990400 e5 b80200 ec b80100", [][3]int{{0, 3, 4}}, "[{4 13}]"},
	{"ROM jumps, high byte first", ROMBigEndian, "b80001 ac 4c 990004 e5 b80002 ec b80001", [][3]int{{0, 3, 4}}, "[{4 13}]"},
	{"code that was not dumped", ROMLittleEndian, "0000000000000000", [][3]int{{0, 3, 4}}, "[]"},
	{"a table that points nowhere", ClassFile, "b80001 b1", [][3]int{{-5, 900, 800}, {3, 0, -1}}, "[]"},
}

func assemble(t testing.TB, text string, catchAll [][3]int) (code []byte, handlers []Handler) {
	code, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	for _, h := range catchAll {
		handlers = append(handlers, Handler{Start: h[0], End: h[1], Target: h[2], CatchAll: true})
	}
	return code, handlers
}

func TestShapes(t *testing.T) {
	for _, c := range shapes {
		code, handlers := assemble(t, c.code, c.catchAll)
		if handlers == nil {
			handlers = []Handler{{End: 3, Target: 9}}
		}
		if got := fmt.Sprint(FinallyRanges(code, handlers, c.dialect).spans); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestContains(t *testing.T) {
	r := newRanges([]span{{9, 12}, {3, 5}, {4, 6}, {20, 20}})
	var got []int
	for pc := -1; pc < 25; pc++ {
		if r.Contains(pc) {
			got = append(got, pc)
		}
	}
	if fmt.Sprint(got) != "[3 4 5 9 10 11]" {
		t.Error(got)
	}
}

// garbage has as many handlers as instructions, each with a block to the end of the method.
func garbage(size int) (code []byte, handlers []Handler) {
	for pc := 1; pc < size; pc++ {
		handlers = append(handlers, Handler{Start: pc, End: pc + 1, Target: pc, CatchAll: true})
	}
	return bytes.Repeat([]byte{byte(opPop)}, size), handlers
}

func TestSearchSaysThatItGaveUp(t *testing.T) {
	for size, want := range map[int]bool{10: false, 2000: true} {
		code, handlers := garbage(size)
		if got := FinallyRanges(code, handlers, ClassFile).Partial; got != want {
			t.Errorf("%d instructions: Partial is %t", size, got)
		}
	}
}

func BenchmarkGarbage(b *testing.B) {
	code, handlers := garbage(65535)
	for b.Loop() {
		FinallyRanges(code, handlers, ClassFile)
	}
}

func FuzzFinallyRanges(f *testing.F) {
	for _, c := range shapes {
		code, _ := assemble(f, c.code, nil)
		var table []byte
		for _, h := range c.catchAll {
			table = append(table, byte(h[0]), byte(h[1]), byte(h[2]))
		}
		f.Add(code, table, uint8(c.dialect))
	}
	f.Fuzz(func(t *testing.T, code, table []byte, dialect uint8) {
		var handlers []Handler
		for ; len(table) >= 3; table = table[3:] {
			handlers = append(handlers, Handler{Start: int(table[0]), End: int(table[1]), Target: int(table[2]), CatchAll: true})
		}
		if r := FinallyRanges(code, handlers, Dialect(dialect%3)); r.Contains(-1) || r.Contains(len(code)) {
			t.Errorf("%v lies outside %d bytes", r, len(code))
		}
	})
}
