package classfile

import (
	"reflect"
	"strings"
	"testing"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/jvm/bytecode"
	"github.com/triage/triage/native/internal/jvm/classfile/classfiletest"
)

func sample() (data, code []byte) {
	b := classfiletest.New("a/Till", "Till.java")
	code = b.Call("ring\xed\xa0\xbd\xed\xb8\x80")
	b.Add(classfiletest.Method{Name: "open", Descriptor: "()V", Code: code, CatchAll: [][3]int{{0, 1, 2}}, Lines: [][2]int{{0, 7}}})
	return b.Add(classfiletest.Method{Name: "beep", Descriptor: "(I)V"}).Bytes(), code
}

func TestParse(t *testing.T) {
	data, code := sample()
	c, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	want := []Method{
		{Name: "open", Descriptor: "()V", Code: code, Handlers: []bytecode.Handler{{End: 1, Target: 2, CatchAll: true}}, Lines: []native.LineEntry{{Line: 7}}},
		{Name: "beep", Descriptor: "(I)V", Native: true},
	}
	if c.Name != "a/Till" || c.SourceFile != "Till.java" || !reflect.DeepEqual(c.Methods, want) {
		t.Errorf("%+v", c)
	}
	if name := c.CalledName(int(code[2])); name != "ring😀" {
		t.Errorf("the call is of %q", name)
	}
}

func TestCutAnywhere(t *testing.T) {
	data, _ := sample()
	for end := len(magic); end < len(data); end++ {
		if _, err := Parse(data[:end]); err == nil || !strings.Contains(err.Error(), "damaged at byte") {
			t.Fatalf("cut at %d: %v", end, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	data, _ := sample()
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := Parse(data)
		if (c == nil) == (err == nil) {
			t.Fatalf("%v, %v", c, err)
		}
		if c != nil {
			for operand := -1; operand <= len(c.pool); operand++ {
				c.CalledName(operand)
			}
		}
	})
}
