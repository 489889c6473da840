package script

import (
	"reflect"
	"strings"

	"go.starlark.net/starlark"
)

// A call's memory is what its variables can reach, by these fixed sizes. Its input
// and the frozen globals are not its own, and garbage is not held.
const (
	itemBytes  = 16
	entryBytes = 64
	frameBytes = 200
	// largeBytes is the size of a value that makes the heap worth watching closely.
	largeBytes = 1 << 20
	// sharedBytes is the length from which text that is held twice counts once.
	sharedBytes = 128
)

// Counting takes time in proportion to the values, so it waits for stepsPerValue
// steps for each, or until enough has been built to reach the limit.
const (
	stepsPerValue = 32
	leastSteps    = 4096
)

var errHoldsTooMuch = overLimit("the call holds more than the memory limit of %d MiB", maxHeld>>20)

// holdings says when a call's memory is next counted.
type holdings struct {
	countAtStep uint64
	// room is how many more bytes may be built before that.
	room int
	// collected holds the items of unfinished comprehensions, which no variable reaches.
	collected      []starlark.Value
	sawLarge, full bool
}

func newHoldings() holdings { return holdings{countAtStep: leastSteps, room: maxHeld} }

// checkSize checks one value, as a number of elements of v's type, and returns its bytes.
func checkSize(v starlark.Value, size float64) (int, error) {
	switch v.(type) {
	case starlark.String, starlark.Bytes:
		if size > maxTextBytes {
			return 0, overLimit("text of %.0f bytes is over the memory limit of %d MiB for one value", size, maxTextBytes>>20)
		}
		return int(max(size, 0)), nil
	}
	if size > maxItems {
		return 0, overLimit("a %s of %.0f items is over the limit of %d", v.Type(), size, maxItems)
	}
	return int(max(size, 0)) * itemBytes, nil
}

// admit is checkSize for a value that is being built.
func admit(thread *starlark.Thread, v starlark.Value, size float64) error {
	bytes, err := checkSize(v, size)
	if bytes == 0 {
		return err
	}
	return runnerOf(thread).build(bytes)
}

func (r *runner) build(bytes int) error {
	if bytes >= largeBytes && !r.sawLarge {
		r.sawLarge = true
		r.callBackWithin(shortStride)
	}
	r.room -= bytes
	if r.room >= 0 {
		return nil
	}
	return r.checkHeld(bytes)
}

// checkHeld counts, with extra bytes that no variable has yet.
func (r *runner) checkHeld(extra int) error {
	held, values := r.countHeld(maxHeld)
	r.room = max(maxHeld-held-extra, maxHeld/16)
	r.countAtStep = r.thread.Steps + max(leastSteps, stepsPerValue*uint64(values))
	r.full = held+extra > maxHeld
	if r.full {
		return errHoldsTooMuch
	}
	return nil
}

// countHeld stops once it is past limit.
func (r *runner) countHeld(limit int) (bytes, values int) {
	c := census{seen: map[uintptr]int{}}
	c.addAll(r.collected...)
	for depth := range r.thread.CallStackDepth() {
		call := r.thread.DebugFrame(depth)
		fn, ok := call.Callable().(*starlark.Function)
		if !ok {
			continue
		}
		for i := range call.NumLocals() {
			_, v := call.Local(i)
			c.add(outOfCell(v))
		}
		c.add(fn)
		if fn.Name() == "<toplevel>" {
			for _, v := range fn.Globals() {
				c.add(v)
			}
		}
	}
	for len(c.unopened) > 0 && c.bytes <= limit {
		last := len(c.unopened) - 1
		v := c.unopened[last]
		c.unopened = c.unopened[:last]
		c.open(v)
	}
	return c.bytes, c.values
}

// outOfCell returns the value of a local variable. One that an inner function uses is in a cell,
// which Starlark hands out but offers no way to open.
func outOfCell(local starlark.Value) starlark.Value {
	if local == nil || local.Type() != "cell" {
		return local
	}
	content := reflect.ValueOf(local).Elem().Field(0)
	v, _ := reflect.NewAt(content.Type(), content.Addr().UnsafePointer()).Elem().Interface().(starlark.Value)
	return v
}

// A census adds up values, each once. It has a stack of its own, since they may nest to any depth.
type census struct {
	bytes, values int
	// seen has the size that has been counted at each address.
	seen     map[uintptr]int
	unopened []starlark.Value
}

// countOnce reports whether it has counted anything. Slices of one text or tuple may start at the same address.
func (c *census) countOnce(v starlark.Value, bytes int) bool {
	address := reflect.ValueOf(v).Pointer()
	more := bytes - c.seen[address]
	if more > 0 {
		c.seen[address] = bytes
		c.bytes += more
	}
	return more > 0
}

func (c *census) addAll(values ...starlark.Value) {
	for _, v := range values {
		c.add(v)
	}
}

func (c *census) add(v starlark.Value) {
	c.values++
	size := 0
	switch v := v.(type) {
	case starlark.String, starlark.Bytes:
		if n := starlark.Len(v); n < sharedBytes {
			c.bytes += n
		} else {
			c.countOnce(v, n)
		}
	case starlark.Int:
		if _, small := v.Int64(); !small {
			c.bytes += v.BigInt().BitLen() / 8
		}
	case *record:
		if v.built > 0 {
			c.countOnce(v, v.built)
		}
	case starlark.Tuple:
		size = len(v) * itemBytes
	case *starlark.List:
		size = entryBytes + v.Len()*itemBytes
	case *starlark.Dict, *starlark.Set:
		size = (8 + starlark.Len(v)) * entryBytes // the smallest table has room for eight
	case *starlark.Function:
		size = entryBytes
	case *starlark.Builtin:
		c.add(v.Receiver())
	}
	if size > 0 && !isFrozen(v) && c.countOnce(v, size) {
		c.unopened = append(c.unopened, v)
	}
}

func (c *census) open(v starlark.Value) {
	switch v := v.(type) {
	case *starlark.Function:
		c.addAll(partsOf(v)...)
	case *starlark.Dict:
		for key, value := range v.Entries() {
			c.addAll(key, value)
		}
	case starlark.Iterable:
		for item := range starlark.Elements(v) {
			c.add(item)
		}
	}
}

// partsOf returns the values that a function carries with it. Some may be nil.
func partsOf(fn *starlark.Function) (parts []starlark.Value) {
	for i := range fn.NumParams() {
		parts = append(parts, fn.ParamDefault(i))
	}
	for i := range fn.NumFreeVars() {
		_, value := fn.FreeVar(i)
		parts = append(parts, value)
	}
	return parts
}

// isFrozen tries a change that changes nothing, since Starlark has no other way to ask.
func isFrozen(v starlark.Value) bool {
	var err error
	switch v := v.(type) {
	case *starlark.List:
		if v.Len() > 0 {
			err = v.SetIndex(0, v.Index(0))
		}
	case *starlark.Dict:
		_, _, err = v.Delete(absentKey)
	case *starlark.Set:
		_, err = v.Delete(absentKey)
	}
	return err != nil && strings.Contains(err.Error(), "frozen")
}

// absentKey is a value that no script can get.
var absentKey = starlark.NewBuiltin("absent", nil)
