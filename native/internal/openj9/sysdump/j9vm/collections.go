package j9vm

import (
	"fmt"
	"slices"
)

// maxPropertySlots bounds the search of a damaged pool. A VM has some hundreds of properties.
const maxPropertySlots = 1 << 16

// Properties returns the values of the named system properties, in that order.
// No others are read: like the environment, they can hold passwords.
func (vm *VM) Properties(names ...string) ([]string, error) {
	l := vm.Blob.Layout()
	pool, puddle, property := l.Struct("J9Pool"), l.Struct("J9PoolPuddle"), l.Struct("J9VMSystemProperty")
	firstElement, nextPuddle := puddle.Field("firstElementAddress"), puddle.Field("nextPuddle")
	name, value := property.Field("name"), property.Field("value")

	at := vm.Follow(vm.JavaVM, l.Struct("J9JavaVM").Field("systemProperties"))
	stride, perPuddle := vm.Follow(at, pool.Field("elementSize")), vm.Get(at, pool.Field("elementsPerPuddle"))
	list := vm.WideRelative(at+pool.Field("puddleList").Offset, 0)
	at = vm.WideRelative(list+l.Struct("J9PoolPuddleList").Field("nextPuddle").Offset, 0)

	values := make([]string, len(names))
	if err := vm.Check(l); err != nil {
		return values, err
	}
	for slots, found := 0, 0; at != 0 && perPuddle > 0 && slots < maxPropertySlots && found < len(names); {
		element, next := vm.Relative(at+firstElement.Offset), vm.WideRelative(at+nextPuddle.Offset, 0)
		if err := vm.TakeError(); err != nil {
			return values, err
		}
		for range min(perPuddle, maxPropertySlots) {
			i := slices.Index(names, string(vm.CString(vm.Follow(element, name), 64)))
			// A free element holds a link where the name would be, so a failed read means nothing.
			if vm.TakeError() == nil && i >= 0 && values[i] == "" {
				values[i] = vm.Text(vm.Follow(element, value))
				if found++; vm.Failed() {
					return values, vm.TakeError()
				}
			}
			element += stride
			slots++
		}
		at = next
	}
	return values, nil
}

// HashEntries returns the entries of a J9HashTable that chains its collisions.
// With an error, they are those before the damage. Buckets and entries alike
// count against *allowance.
func (vm *VM) HashEntries(table Address, allowance *int) ([]Address, error) {
	l := vm.Blob.Layout()
	hash := l.Struct("J9HashTable")
	buckets, count := vm.Follow(table, hash.Field("nodes")), vm.Get(table, hash.Field("tableSize"))
	// The link to the next node is a node's last word.
	link := vm.Follow(table, hash.Field("listNodeSize")) - vm.Slot
	size := vm.Get(table, hash.Field("numberOfNodes"))
	if err := vm.Check(l); err != nil {
		return nil, err
	}
	if count > uint64(*allowance) || size > uint64(*allowance)-count {
		return nil, fmt.Errorf("the hash table at %v claims %d buckets and %d entries, which is past the limit", table, count, size)
	}
	*allowance -= int(count + size)

	// The dump may have caught the table between the adding of a node and the counting.
	const slack = 16
	var entries []Address
	for i := Address(0); i < Address(count) && !vm.Failed(); i++ {
		for node := vm.Pointer(buckets + i*vm.Slot); node != 0; node = vm.Pointer(node + link) {
			if uint64(len(entries)) == size+slack {
				return entries, fmt.Errorf("the hash table at %v loops", table)
			}
			entries = append(entries, node)
		}
	}
	return entries, vm.TakeError()
}
