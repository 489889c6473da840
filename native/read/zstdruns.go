package read

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/zstd"
)

const (
	blockHeaderSize = 3
	checksumSize    = 4
	// A block's header has a bit for the frame's last, two for the kind, and then the size.
	lastBlock, blockKind, runBlock = 1, 6, 2
)

// A zeroSpeller passes on a zstd stream, with each block that is a run of zeros
// spelled out as a raw block. Most of a core is such runs, and the decoder,
// which copies a raw block, fills a run byte by byte: that took half of its time.
// What is no zstd passes unchanged, for the decoder to refuse.
type zeroSpeller struct {
	in *bufio.Reader
	// Out next go header, then that many zeros, and then that many bytes of the input.
	header         []byte
	zeros, through int64

	inFrame, hasChecksum bool
	scratch              [blockHeaderSize]byte
}

func spellZeros(r io.Reader) io.Reader { return &zeroSpeller{in: bufio.NewReader(r)} }

func (z *zeroSpeller) Read(p []byte) (n int, err error) {
	if len(z.header) == 0 && z.zeros == 0 && z.through == 0 {
		if err := z.plan(); err != nil {
			return 0, err
		}
	}
	switch {
	case len(z.header) > 0:
		n = copy(p, z.header)
		z.header = z.header[n:]
	case z.zeros > 0:
		n = int(min(int64(len(p)), z.zeros))
		clear(p[:n])
		z.zeros -= int64(n)
	default:
		n, err = z.in.Read(p[:min(int64(len(p)), z.through)])
		z.through -= int64(n)
	}
	return n, err
}

// plan looks at the next header. It waits for no more bytes than the smallest frame or block has, as the input may be a pipe.
func (z *zeroSpeller) plan() error {
	if z.inFrame {
		return z.planBlock()
	}
	var frame zstd.Header
	for size := 1; ; size++ {
		head, err := z.in.Peek(size)
		if len(head) == 0 {
			return err
		}
		if err != nil || size > zstd.HeaderMaxSize {
			z.through = 1 << 62
			return nil
		}
		if frame.Decode(head) == nil {
			break
		}
	}
	z.through, z.inFrame, z.hasChecksum = int64(frame.HeaderSize)+int64(frame.SkippableSize), !frame.Skippable, frame.HasCheckSum
	return nil
}

func (z *zeroSpeller) planBlock() error {
	head, _ := z.in.Peek(blockHeaderSize)
	if len(head) < blockHeaderSize {
		z.through = 1 << 62
		return nil
	}
	flags, size := head[0], int64(head[0]>>3)|int64(head[1])<<5|int64(head[2])<<13
	z.through = blockHeaderSize + size
	if flags&blockKind == runBlock {
		z.through = blockHeaderSize + 1
		if block, err := z.in.Peek(blockHeaderSize + 1); err == nil && block[blockHeaderSize] == 0 {
			z.scratch = [...]byte{flags &^ blockKind, block[1], block[2]}
			z.header, z.zeros, z.through = z.scratch[:], size, 0
			_, _ = z.in.Discard(len(block)) // They are in the buffer.
		}
	}
	if z.inFrame = flags&lastBlock == 0; !z.inFrame && z.hasChecksum {
		z.through += checksumSize
	}
	return nil
}
