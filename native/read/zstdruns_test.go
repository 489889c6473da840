package read

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/zstd"
)

// runsFrame is a frame of three blocks: 1,000 zeros, "ab", and five times "x".
const runsFrame = "\x28\xb5\x2f\xfd\x00\x00" + "\x42\x1f\x00\x00" + "\x10\x00\x00ab" + "\x2b\x00\x00x"

func TestZerosAreSpelledOut(t *testing.T) {
	const skippable = "\x50\x2a\x4d\x18\x04\x00\x00\x00" + "\x42\x1f\x00\x00"
	spelled := runsFrame[:6] + "\x40\x1f\x00" + string(make([]byte, 1000)) + runsFrame[10:]
	in := iotest.OneByteReader(bytes.NewBufferString(runsFrame + skippable + runsFrame + "rest"))
	if err := iotest.TestReader(spellZeros(in), []byte(spelled+skippable+spelled+"rest")); err != nil {
		t.Error(err)
	}
}

func FuzzSpellingChangesNoResult(f *testing.F) {
	encoder, _ := zstd.NewWriter(nil, zstd.WithWindowSize(zstd.MinWindowSize))
	checked := encoder.EncodeAll(slices.Concat([]byte("head"), make([]byte, 5000)), nil)
	f.Add(slices.Concat(checked, []byte(runsFrame), checked))
	for size := range len(runsFrame) {
		f.Add([]byte(runsFrame[:size+1]))
	}
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<20))
	decode := func(r io.Reader) ([]byte, error) {
		if err := decoder.Reset(r); err != nil {
			return nil, err
		}
		return io.ReadAll(io.LimitReader(decoder, 1<<22))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		want, wantErr := decode(bytes.NewReader(stream))
		if got, err := decode(spellZeros(bytes.NewReader(stream))); !bytes.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Errorf("%d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
		}
	})
}
