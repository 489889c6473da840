package read

import (
	"context"
	"errors"
	"io"
	"time"
)

// pause is how long a live stream must be silent for a trace in it to count as complete.
const pause = time.Second

var errInterrupted = errors.New("interrupted; what came before was read")

// A liveStream reads a pipe or a terminal on a goroutine of its own, so that a
// wait for it can end with the context. That goroutine outlives the stream if it
// is blocked in a read.
type liveStream struct {
	ctx       context.Context
	close     context.CancelFunc
	pieces    chan piece
	interrupt <-chan struct{}
	// beforeWait delivers what has been found so far.
	beforeWait func()
	current    piece
	total      int64
	// silent says that nothing has come since the last pause.
	silent bool
}

type piece struct {
	data []byte
	err  error
}

func newLiveStream(ctx context.Context, interrupt <-chan struct{}, open func() (io.ReadCloser, error), beforeWait func()) *liveStream {
	s := &liveStream{pieces: make(chan piece, 2), beforeWait: beforeWait, interrupt: interrupt}
	s.ctx, s.close = context.WithCancel(ctx)
	go s.pump(open)
	return s
}

func (s *liveStream) pump(open func() (io.ReadCloser, error)) {
	const pieceSize = 256 << 10
	r, err := open()
	if err != nil {
		send(s.ctx, s.pieces, piece{err: err})
		return
	}
	defer r.Close()
	// Beside the pieces in the channel, one is being read and one filled.
	buffers := make([][]byte, cap(s.pieces)+2)
	for i := 0; err == nil; i = (i + 1) % len(buffers) {
		if buffers[i] == nil {
			buffers[i] = make([]byte, pieceSize)
		}
		var n int
		n, err = r.Read(buffers[i])
		select {
		case <-s.interrupt:
			err = errInterrupted
		default:
		}
		if !send(s.ctx, s.pieces, piece{buffers[i][:n], err}) {
			return
		}
	}
}

// await waits for something to read, and reports whether it came before the timeout.
func (s *liveStream) await(timeout <-chan time.Time) bool {
	for len(s.current.data) == 0 && s.current.err == nil {
		if len(s.pieces) == 0 {
			s.beforeWait()
		}
		select {
		case s.current = <-s.pieces:
		case <-s.ctx.Done():
			s.current.err = s.ctx.Err()
		case <-s.interrupt:
			if len(s.pieces) == 0 {
				s.current.err = errInterrupted
			}
		case <-timeout:
			// The timer may have run out while this process was not running.
			if len(s.pieces) == 0 {
				return false
			}
		}
	}
	return true
}

// paused waits for more to read, and reports whether the stream stayed silent.
func (s *liveStream) paused() bool {
	s.silent = s.silent && len(s.pieces) == 0 || !s.await(time.After(pause))
	return s.silent
}

func (s *liveStream) Read(p []byte) (int, error) {
	s.await(nil)
	s.silent = false
	n := copy(p, s.current.data)
	s.current.data = s.current.data[n:]
	s.total += int64(n)
	if n > 0 {
		return n, nil
	}
	return 0, s.current.err
}
