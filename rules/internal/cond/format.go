package cond

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/triage/triage/native"
)

// A list in a message is cut after maxShownItems items, or once it has maxShownBytes.
const (
	maxShownItems = 100
	maxShownBytes = 1 << 20
)

// format returns a value as a message shows it.
func format(t typ, v any) string {
	switch {
	case v == nil:
		return ""
	case t.kind == enumKind:
		if ordinal := v.(int); ordinal >= 0 {
			return t.def.Members[ordinal].Name
		}
	case t.kind == listKind:
		all := items(v)
		return joined(len(all), maxShownItems, func(i int) string { return format(*t.elem, all[i]) })
	case t.kind == mapKind:
		keys, values := sortedPairs(v)
		return joined(len(keys), maxShownItems, func(i int) string { return format(*t.key, keys[i]) + ": " + format(*t.elem, values[i]) })
	}
	switch v := addressed(v).(type) {
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []byte:
		return hex.EncodeToString(v)
	case *native.Frame:
		return formatFrame(v)
	case *native.Walk:
		return v.Thread
	case *native.Dump:
		return v.Source
	case *native.LogRecord:
		return v.Message
	case *native.TestCase:
		return strings.Trim(v.Suite+"."+v.Name, ".")
	case *native.Exception:
		return formatException(v.Type, v.Message)
	case *native.Cause:
		return formatException(v.Type, v.Message)
	}
	if t.kind == recordKind {
		return t.def.Name
	}
	return fmt.Sprint(v)
}

func joined(count, most int, item func(int) string) string {
	var b strings.Builder
	for i := range count {
		if i == most || b.Len() > maxShownBytes {
			fmt.Fprintf(&b, " and %d more", count-i)
			break
		}
		if i > 0 {
			b.WriteString(", ")
		}
		b.WriteString(item(i))
	}
	return b.String()
}

func formatFrame(f *native.Frame) string {
	name := cmp.Or(f.Function, f.Module)
	switch {
	case f.File != "" && f.Line > 0:
		return fmt.Sprintf("%s (%s:%d)", name, f.File, f.Line)
	case name == "" && f.Address != 0:
		return f.Address.String()
	}
	return name
}

func formatException(class, message string) string {
	if class == "" || message == "" {
		return class + message
	}
	return class + ": " + message
}

// show returns a value as an explanation shows it: short, and with text in quotes.
func show(t typ, v any) string {
	const shownItems, shownBytes = 4, 200
	switch {
	case v == nil:
		return "nil"
	case t.kind == textKind:
		return strconv.Quote(cut(v.(string), shownBytes))
	case t.kind == listKind:
		all := items(v)
		if t.elem.kind == recordKind && len(all) > shownItems {
			return fmt.Sprintf("%d %ss", len(all), t.elem)
		}
		return "[" + joined(len(all), shownItems, func(i int) string { return show(*t.elem, all[i]) }) + "]"
	}
	return cmp.Or(cut(format(t, v), shownBytes), "an empty "+t.String())
}
