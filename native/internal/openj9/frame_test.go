package openj9

import (
	"fmt"
	"testing"
)

func TestParseNativeFrame(t *testing.T) {
	for line, want := range map[string]string{
		"walk+0x1f (0x7F00 [libj9vm29.so+0x2f])":                      "walk|libj9vm29.so|31|:0|0x7f00",
		" (0x7F00 [libj9vm29.so+0x2f])":                               "|libj9vm29.so|47|:0|0x7f00",
		"A<int, B>::operator()+0x1 (a.cpp:12, 0x7F00 [j9jit29+0x2f])": "A<int, B>::operator()|j9jit29|1|a.cpp:12|0x7f00",
		"enter  (j9thread.c, 0x7F00 [J9THR26+0xbb])":                  "enter|J9THR26|0|j9thread.c:0|0x7f00",
		"walk+0x1f (, 0x7F00)":                                        "walk||31|:0|0x7f00",
		"walk+0x1f (?0x7F00)":                                         "walk||31|:0|0x7f00",
		"(0x7F00 [<unknown>+0x0])":                                    "||0|:0|0x7f00",
		"(0x7F00)":                                                    "||0|:0|0x7f00",
		"0x7F00":                                                      "||0|:0|0x7f00",
		"CPU=amd64 (4 logical CPUs) (0x1e8c5d000 RAM)":                "",
		"served a request (0x10)":                                     "",
		"0x10 bytes":                                                  "",
	} {
		got := ""
		if f, ok := ParseNativeFrame(line); ok {
			got = fmt.Sprintf("%s|%s|%d|%s:%d|%s", f.Function, f.Module, f.Offset, f.File, f.Line, f.Address)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestParseMethod(t *testing.T) {
	f, ok := ParseMethod(" java/lang/invoke/LambdaForm$MH/0x00002c5a.invoke(La/B;)V (000005A2C0)")
	if !ok || f.Function != "java.lang.invoke.LambdaForm$MH/0x00002c5a.invoke" || f.Descriptor != "(La/B;)V" {
		t.Errorf("got %+v, %t", f, ok)
	}
	if _, ok := ParseMethod("<unknown>"); ok {
		t.Error("<unknown> is a method")
	}
}
