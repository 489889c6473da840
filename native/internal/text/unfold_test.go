package text

import (
	"bytes"
	"testing"
)

func TestContainerShortCutAgrees(t *testing.T) {
	for log, taken := range map[string]bool{
		`\n`: true, `\tat \"a\" C:\\new\/\n`: true,
		`a\nb\n`: false, `\u003cinit\u003e\n`: false, `a\r\n`: false, `part`: false, `a","other":"b\n`: false,
	} {
		record := []byte(`{"log":"` + log + `","stream":"stdout"}`)
		want, _ := appendMultilineStrings(nil, record)
		if got, ok := appendContainerLine(nil, record); ok != taken || ok && !bytes.Equal(got, want) {
			t.Errorf("%s: got %q, %t; want %q, %t", record, got, ok, want, taken)
		}
	}
}

func BenchmarkUnfoldContainerLog(b *testing.B) {
	const record = `{"log":"10:00:00.123 INFO [http-1] c.a.Orders - order 7 accepted for \"x\" in 12 ms\n","stream":"stdout","time":"2026-01-01T10:00:00.123456789Z"}`
	data := bytes.Repeat([]byte(record+"\n"), 2000)
	set := NewSet(Format{Anchors: []string{"\tat "}, Begins: func(string) int { return -1 }})
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		set.unfold(data)
	}
}
