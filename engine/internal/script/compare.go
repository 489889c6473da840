package script

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// compare is Starlark's comparison, except that one which could only ever be
// false because it mixes an enum with something else is an error.
func compare(op syntax.Token, x, y starlark.Value) (bool, error) {
	switch op {
	case syntax.IN:
		return contains(y, x)
	case syntax.NOT_IN:
		found, err := contains(y, x)
		return !found, err
	case syntax.EQL, syntax.NEQ:
		if a, ok := x.(*member); ok {
			if b, ok := y.(*member); ok && a.enum == b.enum {
				return (a == b) == (op == syntax.EQL), nil
			}
		}
		// Lookups give an empty record or list where a script's author expects None.
		if standsForNone(x, y) || standsForNone(y, x) {
			return op == syntax.EQL, nil
		}
	}
	if starlark.Len(x) == starlark.Len(y) || op != syntax.EQL && op != syntax.NEQ {
		x, y = plain(x), plain(y)
	}
	if err := mismatch(x, y); err != nil {
		return false, err
	}
	return starlark.Compare(op, x, y)
}

// noMatch is what regexp_groups gives where it finds nothing.
var noMatch = func() *starlark.List {
	list := starlark.NewList(nil)
	list.Freeze()
	return list
}()

func standsForNone(v, comparedWith starlark.Value) bool {
	if comparedWith != starlark.None {
		return false
	}
	switch v := v.(type) {
	case *record:
		return !bool(v.Truth())
	case *starlark.List:
		return v == noMatch
	}
	return false
}

// mismatch finds a member that is set against a value of another type, also inside lists and dicts.
// Values that nest too deeply are left to Starlark, which may not need to look inside.
func mismatch(x, y starlark.Value) error {
	if err := mismatchWithin(x, y, starlark.CompareLimit); !errors.Is(err, errTooDeep) {
		return err
	}
	return nil
}

var errTooDeep = errors.New("too deep")

func mismatchWithin(x, y starlark.Value, depth int) error {
	if m, ok := y.(*member); ok {
		if _, both := x.(*member); !both {
			return m.enum.mismatch(x)
		}
	}
	if depth == 0 {
		return errTooDeep
	}
	switch x := x.(type) {
	case *member:
		return x.enum.mismatch(y)
	case *record:
		if _, text := y.(starlark.String); text {
			return fmt.Errorf("cannot compare a %s with text; compare one of its fields, such as .%s", x.Type(), x.kind.mainField())
		}
	case starlark.String:
		if _, ok := y.(*record); ok {
			return mismatch(y, x)
		}
	case *starlark.List, starlark.Tuple:
		if x.Type() != y.Type() {
			return nil
		}
		a, b := x.(starlark.Indexable), y.(starlark.Indexable)
		for i := range min(a.Len(), b.Len()) {
			if err := mismatchWithin(a.Index(i), b.Index(i), depth-1); err != nil {
				return err
			}
		}
	case *starlark.Dict:
		if other, ok := y.(*starlark.Dict); ok {
			for key, value := range x.Entries() {
				otherValue, found, _ := other.Get(key) // a key of one dict is a valid key of another
				if !found {
					return keyMismatch(other, key)
				}
				if err := mismatchWithin(value, otherValue, depth-1); err != nil {
					return err
				}
			}
		}
	case *starlark.Set:
		if other, ok := y.(*starlark.Set); ok {
			for key := range x.Elements() {
				if found, _ := other.Has(key); !found {
					return keyMismatch(other, key)
				}
			}
		}
	}
	return nil
}

// mainField names the text that best stands for a record.
func (k *kind) mainField() string {
	for _, name := range [...]string{"function", "thread", "type", "id"} {
		if k.getters[name] != nil {
			return name
		}
	}
	return k.row.Fields[0].ScriptName
}

// sampledKeys is how many keys a failed lookup is checked against, so that it still takes constant time.
const sampledKeys = 16

func keyMismatch(keys starlark.Iterable, key starlark.Value) error {
	return firstMismatch(keys, key, sampledKeys)
}

func firstMismatch(items starlark.Iterable, x starlark.Value, limit int) error {
	it := items.Iterate()
	defer it.Done()
	var item starlark.Value
	for ; limit > 0 && it.Next(&item); limit-- {
		if err := mismatch(x, item); err != nil {
			return err
		}
	}
	return nil
}

func contains(container, x starlark.Value) (bool, error) {
	container = plain(container)
	switch c := container.(type) {
	case *starlark.List, starlark.Tuple:
		if err := firstMismatch(c.(starlark.Iterable), x, starlark.Len(c)); err != nil {
			return false, err
		}
	case starlark.String:
		if m, ok := x.(*member); ok {
			return false, m.enum.mismatch(c)
		}
	case *member:
		return false, fmt.Errorf("cannot look inside a %s; write == to compare it, or look in its .name", c.enum)
	}
	found, err := starlark.Binary(syntax.IN, x, container)
	if err != nil || found == starlark.True {
		return err == nil, err
	}
	if keys, ok := container.(starlark.Iterable); ok {
		return false, keyMismatch(keys, x)
	}
	return false, nil
}
