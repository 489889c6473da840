package text

import (
	"testing"
	"unicode/utf8"
)

func TestModifiedUTF8(t *testing.T) {
	for in, want := range map[string]string{
		"plain é 😀":                 "plain é 😀",
		"a\xc0\x80b":                "a\x00b",
		"\xed\xa0\xbd\xed\xb8\x80!": "😀!",
		"\xed\xa0\xbdx":             "\ufffdx",
		"\xed\xb8\x80\xed\xa0\xbd":  "\ufffd\ufffd",
		"\xff\xed":                  "\ufffd\ufffd",
	} {
		if got := ModifiedUTF8([]byte(in)); got != want {
			t.Errorf("ModifiedUTF8(%q) = %q, want %q", in, got, want)
		}
	}
}

func FuzzModifiedUTF8(f *testing.F) {
	f.Add([]byte("a\xc0\x80\xed\xa0\xbd\xed\xb8\x80"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if decoded := ModifiedUTF8(data); !utf8.ValidString(decoded) {
			t.Errorf("ModifiedUTF8(%q) = %q", data, decoded)
		}
	})
}
