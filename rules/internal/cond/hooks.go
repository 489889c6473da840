package cond

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/triage/triage/native"
)

// hookFor returns the Go code for an operation that expr lacks, or that it does
// in an order that varies or at a quadratic cost. It returns nil for the others.
func hookFor(n *node, inLoop bool) func(*Env, []any) (any, error) {
	switch {
	case n.op == opWalk:
		return func(e *Env, _ []any) (any, error) { return e.walk, nil }
	case n.op == opDump:
		return func(e *Env, _ []any) (any, error) { return e.dump, nil }
	case n.op == opParams:
		return func(e *Env, _ []any) (any, error) { return e.params, nil }
	case n.op == opItem && !inLoop:
		return func(e *Env, _ []any) (any, error) {
			if text, ok := e.item.(*string); ok {
				return *text, nil
			}
			return e.item, nil
		}
	case n.op == opField:
		return func(_ *Env, args []any) (any, error) { return n.field.value(args[0]), nil }
	case n.op == opCall:
		return func(e *Env, args []any) (any, error) { return e.call(n, args) }
	case n.op == opMust:
		return func(_ *Env, args []any) (any, error) {
			if args[0] == nil {
				return nil, fmt.Errorf("%s found nothing; write ?. after it", n.brief())
			}
			return args[0], nil
		}
	case n.op == opIndex:
		return func(_ *Env, args []any) (any, error) { return lookUpItem(n, args[0], args[1]) }
	case n.op == opInRange:
		return func(_ *Env, args []any) (any, error) {
			number, whole := scalar(args[0]).(int)
			return whole && args[1].(int) <= number && number <= args[2].(int), nil
		}
	case n.is(opBinary, "==", "!=") && n.args[0].typ.kind == listKind && n.args[1].typ.kind == listKind:
		return func(e *Env, args []any) (any, error) { return e.equal(args[0], args[1]) == (n.name == "=="), e.err }
	case n.is(opBuiltin, "string"):
		return func(e *Env, args []any) (any, error) {
			text := format(n.args[0].typ, args[0])
			e.spend(len(text))
			return text, e.err
		}
	case n.is(opBuiltin, "uniq", "keys", "values"):
		return func(e *Env, args []any) (any, error) {
			if !e.spend(e.stepsFor(args[0]) * weightOf(n)) {
				return nil, e.err
			}
			if n.name == "uniq" {
				return uniq(items(args[0])), nil
			}
			keys, values := sortedPairs(args[0])
			if n.name == "keys" {
				return keys, nil
			}
			return values, nil
		}
	}
	return nil
}

// weightOf returns the steps that an operation takes for each step of its operands' size.
func weightOf(n *node) int {
	switch {
	case n.is(opBinary, "matches") && n.args[1].op != opConst:
		return 256
	case n.is(opBinary, "matches"), n.is(opCall, "regexp_match", "regexp_find", "regexp_groups", "regexp_replace"), n.is(opBuiltin, "sort", "median", "keys", "values"):
		return 64
	case n.is(opBinary, "contains"):
		return 1
	case n.op == opCall:
		return 4
	}
	return 2 * machineStep
}

// stepsFor returns the size of an operand.
func (e *Env) stepsFor(v any) int {
	switch v := v.(type) {
	case string:
		return 1 + textSteps(v)
	case *native.Dump, native.Dump:
		return len(e.dump.Walks)
	case []any:
		steps := 0
		for _, item := range v {
			steps += e.stepsFor(item)
			if steps > baseSteps {
				break
			}
		}
		return 1 + steps
	}
	if r := reflect.ValueOf(v); r.Kind() == reflect.Slice || r.Kind() == reflect.Map {
		return 1 + r.Len()
	}
	return 1
}

// call runs a function of the table. It overwrites args.
func (e *Env) call(n *node, args []any) (any, error) {
	steps := 16 * machineStep
	for i, arg := range n.args {
		if arg.prepared != nil && arg.op == opConst {
			args[i] = arg.prepared
			continue
		}
		weight := weightOf(n)
		if _, mustCopy := args[i].([]any); mustCopy {
			weight *= machineStep
		}
		steps += e.stepsFor(args[i]) * weight
		args[i] = arg.typ.toGo(args[i])
	}
	if !e.spend(steps) {
		return nil, e.err
	}
	value, err := n.fn.Call(args...)
	if err != nil {
		return nil, err
	}
	if n.typ.kind == listKind {
		e.spend(e.stepsFor(value) * machineStep)
	}
	return n.typ.fromGo(value), e.err
}

func lookUpItem(n *node, owner, key any) (any, error) {
	switch owner := owner.(type) {
	case map[string]string:
		return owner[key.(string)], nil
	case map[string]any:
		return owner[key.(string)], nil
	case map[any][]any:
		return owner[key], nil
	}
	list := reflect.ValueOf(owner)
	i, ok := position(key.(int), list.Len())
	switch {
	case !ok && n.name == "?.":
		return nil, nil
	case !ok:
		return nil, outOfRange(n, key.(int), list.Len())
	case list.Index(i).Kind() == reflect.Struct:
		return list.Index(i).Addr().Interface(), nil
	}
	return list.Index(i).Interface(), nil
}

// position counts a negative index from the end.
func position(index, length int) (int, bool) {
	if index < 0 {
		index += length
	}
	return index, index >= 0 && index < length
}

func outOfRange(n *node, index, length int) error {
	return fmt.Errorf("%s has no item [%d], since its length is %d; write ?.[%[2]d], or test len() first", n.args[0].brief(), index, length)
}

// equal compares lists by their items, whatever Go types hold them.
func (e *Env) equal(a, b any) bool {
	if reflect.ValueOf(a).Kind() != reflect.Slice || reflect.ValueOf(b).Kind() != reflect.Slice {
		return scalar(a) == scalar(b)
	}
	return e.spend((e.stepsFor(a)+e.stepsFor(b))*machineStep) && slices.EqualFunc(items(a), items(b), e.equal)
}

// scalar makes 1 and 1.0 the same value.
func scalar(v any) any {
	if f, ok := v.(float64); ok && f == float64(int(f)) {
		return int(f)
	}
	return v
}

func uniq(all []any) []any {
	seen := make(map[any]bool)
	kept := []any{}
	for _, item := range all {
		if !seen[scalar(item)] {
			seen[scalar(item)] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// sortedPairs returns a map's keys and values, in the order of the keys.
func sortedPairs(m any) (keys, values []any) {
	type pair struct{ key, value any }
	var pairs []pair
	for key, value := range reflect.ValueOf(m).Seq2() {
		pairs = append(pairs, pair{key.Interface(), value.Interface()})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return compareScalars(a.key, b.key) })
	keys, values = make([]any, len(pairs)), make([]any, len(pairs))
	for i, p := range pairs {
		keys[i], values[i] = p.key, p.value
	}
	return keys, values
}

func compareScalars(a, b any) int {
	split := func(v any) (number float64, text string) {
		switch v := v.(type) {
		case int:
			return float64(v), ""
		case float64:
			return v, ""
		case string:
			return 0, v
		case bool:
			return 0, fmt.Sprint(v)
		}
		return -1 << 63, ""
	}
	aNumber, aText := split(a)
	bNumber, bText := split(b)
	return cmp.Or(cmp.Compare(aNumber, bNumber), cmp.Compare(aText, bText))
}
