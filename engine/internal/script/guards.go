package script

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// The names of the guards that rewrite puts in. No script can spell them.
const (
	sizedName    = "$sized"
	multiplyName = "$multiply"
	factorName   = "$factor"
	indexedName  = "$indexed"
	methodName   = "$method"
	// A comprehension is $collected($collecting(), [$collect(item) for ...]).
	collectingName = "$collecting"
	collectName    = "$collect"
	collectedName  = "$collected"
)

var comparisons = [...]syntax.Token{syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE, syntax.IN, syntax.NOT_IN}

func comparisonName(op syntax.Token) string { return "$" + op.String() }

func guards() starlark.StringDict {
	names := starlark.StringDict{
		"range":    starlark.NewBuiltin("range", cappedRange),
		methodName: starlark.NewBuiltin(methodName, callMethod),
	}
	add := func(name string, guard func(*starlark.Thread, starlark.Tuple) (starlark.Value, error)) {
		names[name] = starlark.NewBuiltin(name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			return guard(thread, args)
		})
	}
	for _, op := range comparisons {
		add(comparisonName(op), func(_ *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
			holds, err := compare(op, args[0], args[1])
			return starlark.Bool(holds), err
		})
	}
	add(sizedName, func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		return sized(thread, args[0])
	})
	add(multiplyName, func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		return multiply(thread, args[0], args[1])
	})
	add(factorName, func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		return factor{args[0], thread}, nil
	})
	add(indexedName, func(_ *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		if dict, ok := args[0].(*starlark.Dict); ok {
			return guardedDict{dict}, nil
		}
		return args[0], nil
	})
	add(collectingName, func(thread *starlark.Thread, _ starlark.Tuple) (starlark.Value, error) {
		return starlark.MakeInt(len(runnerOf(thread).collected)), nil
	})
	add(collectName, func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		r := runnerOf(thread)
		r.collected = append(r.collected, args[0])
		return args[0], nil
	})
	add(collectedName, func(thread *starlark.Thread, args starlark.Tuple) (starlark.Value, error) {
		r := runnerOf(thread)
		outer, err := starlark.AsInt32(args[0])
		r.collected = slices.Delete(r.collected, outer, len(r.collected))
		return args[1], err
	})
	return names
}

func sized(thread *starlark.Thread, v starlark.Value) (starlark.Value, error) {
	return v, admit(thread, v, float64(starlark.Len(v)))
}

// multiply checks the size of a repetition before it is made.
func multiply(thread *starlark.Thread, x, y starlark.Value) (starlark.Value, error) {
	repeated, count := x, y
	if _, ok := count.(starlark.Int); !ok {
		repeated, count = y, x
	}
	if n, ok := count.(starlark.Int); ok && starlark.Len(repeated) > 0 {
		if err := admit(thread, repeated, float64(starlark.Len(repeated))*float64(n.Float())); err != nil {
			return nil, err
		}
	}
	product, err := starlark.Binary(syntax.STAR, x, y)
	if n, ok := product.(starlark.Int); ok {
		if _, small := n.Int64(); !small && n.BigInt().BitLen() > maxIntBits {
			return nil, overLimit("the product is over the limit of %d bits", maxIntBits)
		}
	}
	return product, err
}

// A factor is the right side of *=. Its type makes the interpreter hand over the left side.
type factor struct {
	starlark.Value
	thread *starlark.Thread
}

func (f factor) Binary(_ syntax.Token, x starlark.Value, _ starlark.Side) (starlark.Value, error) {
	return multiply(f.thread, x, f.Value)
}

// cappedRange refuses a long range, since builtins such as max run through one without a check.
func cappedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	v, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
	if err != nil {
		return nil, err
	}
	_, err = checkSize(v, float64(starlark.Len(v)))
	return v, err
}

// guardedMethods are those that can miss silently, multiply a value's size or see the machine's time zone.
var guardedMethods = [...]string{"get", "pop", "index", "remove", "join", "replace", "format", "extend", "in_location"}

// A guardedDict stands in for a dict while it is indexed.
type guardedDict struct{ *starlark.Dict }

func (d guardedDict) Get(key starlark.Value) (starlark.Value, bool, error) {
	v, found, err := d.Dict.Get(key)
	if !found && err == nil {
		err = keyMismatch(d.Dict, key)
	}
	return v, found, err
}

// callMethod calls its first argument, one of guardedMethods, with the rest.
func callMethod(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	method, args := args[0], args[1:]
	builtin, isBuiltin := method.(*starlark.Builtin)
	if isBuiltin && len(args) > 0 {
		if err := checkMethod(thread, builtin.Receiver(), builtin.Name(), args); err != nil {
			return nil, err
		}
	}
	result, err := starlark.Call(thread, method, args, kwargs)
	if err != nil || !isBuiltin {
		return result, err
	}
	if _, ofText := builtin.Receiver().(starlark.String); ofText {
		return sized(thread, result)
	}
	return inFixedZone(result, nil)
}

func checkMethod(thread *starlark.Thread, receiver starlark.Value, name string, args starlark.Tuple) error {
	switch receiver := receiver.(type) {
	case *starlark.Dict:
		_, _, err := guardedDict{receiver}.Get(args[0])
		return err
	case *starlark.List:
		switch name {
		case "extend":
			if _, err := checkSize(receiver, float64(receiver.Len()+starlark.Len(args[0]))); err != nil {
				return err
			}
			return admit(thread, receiver, float64(starlark.Len(args[0])))
		case "index", "remove":
			return firstMismatch(receiver, args[0], sampledKeys)
		}
	case starlark.String:
		_, err := checkSize(receiver, textSize(string(receiver), name, args))
		return err
	}
	return nil
}

// textSize returns the size of the text that a join or replace is about to make.
func textSize(receiver, method string, args starlark.Tuple) (size float64) {
	if parts, ok := args[0].(starlark.Iterable); ok && method == "join" {
		for part := range starlark.Elements(parts) {
			size += float64(len(receiver) + starlark.Len(part))
		}
	}
	if old, ok := args[0].(starlark.String); ok && method == "replace" && len(args) == 2 {
		size = float64(strings.Count(receiver, string(old))) * float64(starlark.Len(args[1]))
	}
	return size
}
