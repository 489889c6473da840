package stack

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/hotspot/vmcore/code"
)

// A continuation's frames lie on those of its carrier, which entered it through these two methods.
const (
	continuationClass = "jdk.internal.vm.Continuation"
	enterSpecial      = continuationClass + ".enterSpecial"
	continuationRun   = continuationClass + ".run"
)

// Unmounted walks the frames that a Continuation object holds.
func (w *Walker) Unmounted(continuation Address) Trace {
	c := w.begin(&Thread{Continuation: continuation})
	c.addFrozen()
	return c.finish()
}

// addFrozen adds the frames in the continuation's chunks. A collector or a carrier
// may have been at work on those, so what is wrong there is not called corruption.
func (c *cursor) addFrozen() {
	var err error
	seen := map[Address]bool{}
	for chunk := c.heap.Follow(c.Continuation, "tail"); chunk != 0 && err == nil; chunk = c.heap.Follow(chunk, "parent") {
		if seen[chunk] {
			err = fmt.Errorf("the chunk at %v is its own ancestor", chunk)
			break
		}
		seen[chunk], err = true, cmp.Or(c.spend(), c.addChunk(chunk))
	}
	if err = cmp.Or(err, c.heap.TakeError()); err != nil && isDamage(err) {
		c.note(native.ResultFrameNotFound, "the frames that are in the heap cannot be read: "+err.Error())
	} else {
		c.end(err)
	}
}

// addChunk walks a StackChunk. Its words follow its fields, and the pointers
// of an interpreted frame have become counts of words.
func (c *cursor) addChunk(chunk Address) error {
	h, vm := c.heap, c.vm
	slot := func(field string) Address { return Address(h.Int(chunk, field, 4)) * word }
	start := h.End(chunk)
	sp, end := start+slot("sp"), start
	if h.Has(chunk, "bottom") {
		end += slot("bottom")
	} else {
		end += slot("size") - slot("argsize")
	}
	relative := func(from, at Address) Address { return from + vm.Pointer(at)*word }
	for own := sp; sp < end-2*word; {
		if err := cmp.Or(h.TakeError(), c.spend()); err != nil {
			return err
		}
		below, pc := sp, vm.Pointer(sp-word)
		if c.cache.Interprets(pc) {
			fp := relative(sp-2*word, sp-2*word)
			if err := c.addInterpreted(fp, 0); err != nil {
				return err
			}
			if relative(fp, fp-localsSlot)+word >= end {
				break
			}
			sp, own = fp+2*word, relative(fp, fp-senderSlot)
		} else {
			s, err := c.addGenerated(frame{pc: pc, own: own, loose: true})
			if err != nil {
				return err
			}
			sp = own + s.FrameSize
			own = sp
		}
		if sp <= below {
			return fmt.Errorf("the chunk at %v loops", chunk)
		}
	}
	return nil
}

// barrier passes from a continuation's oldest frame on the stack, through those
// still in the heap, to the carrier's frame that called enterSpecial.
func (c *cursor) barrier(f frame) (frame, error) {
	if c.Continuation == 0 {
		c.note(native.ResultFrameNotFound, "the virtual thread's older frames are in the heap, and its object cannot be read")
	}
	c.addFrozen()
	entry, err := c.entryBlob()
	if err != nil {
		return f, err
	}
	// The arguments that the last frame takes on the stack lie in between.
	const mostArguments = 256
	for i := range Address(mostArguments) {
		if caller := c.callerAt(f.own + entry.FrameSize + i*word); c.isIn(caller, continuationRun) {
			c.Frames = append(c.Frames, entry.Method.Frame(-1))
			c.endContinuation()
			return caller, nil
		}
	}
	return f, fmt.Errorf("the continuation's frames stop at %v, and its carrier's do not follow", f.own)
}

func (c *cursor) entryBlob() (*code.Blob, error) {
	class := c.heap.BootClass(continuationClass)
	if err := c.heap.TakeError(); err != nil || class == nil {
		return nil, cmp.Or(err, errors.New("a return address leads to a continuation, but there is none"))
	}
	blob, err := c.cache.BlobAt(c.methods.CompiledCode(class.Address, "enterSpecial"))
	if err == nil && blob.Kind != code.Compiled {
		err = fmt.Errorf("%s has no code", enterSpecial)
	}
	return blob, err
}

// isIn reports whether f is a frame of the named method.
func (c *cursor) isIn(f frame, method string) bool {
	if !c.cache.Contains(f.pc) {
		return false
	}
	before := len(c.Frames)
	if c.cache.Interprets(f.pc) {
		_, _ = c.interpreted(f)
	} else {
		_, _ = c.addGenerated(f)
	}
	found := len(c.Frames) > before && c.Frames[before].Function == method
	c.Frames = c.Frames[:before]
	return found
}

// endContinuation gives the frames so far to the continuation. Of nested ones, the virtual thread's is the last.
func (c *cursor) endContinuation() {
	c.Mounted = len(c.Frames)
	c.MountedOutcome.note(c.Result, c.Reason)
	c.Outcome = Outcome{}
}
