package builtins

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// preparer returns the [Param.Prepare] of a type, or nil.
func preparer(t reflect.Type) func(string) (any, error) {
	switch t {
	case reflect.TypeFor[*Pattern]():
		return remembering(CompilePattern)
	case reflect.TypeFor[*regexp.Regexp]():
		return remembering(compileRegexp)
	case reflect.TypeFor[*version]():
		return remembering(requireVersion)
	case reflect.TypeFor[tableOption]():
		return remembering(parseTableOption)
	case reflect.TypeFor[[]byte]():
		return decodeHex
	}
	return nil
}

// maxRemembered bounds the texts that one parameter keeps prepared, since a
// script may build its patterns from the input.
const maxRemembered = 4096

func remembering[T any](prepare func(string) (T, error)) func(string) (any, error) {
	var (
		prepared sync.Map
		size     atomic.Int64
	)
	return func(text string) (any, error) {
		if value, ok := prepared.Load(text); ok {
			return value, nil
		}
		value, err := prepare(text)
		if err != nil {
			return nil, err
		}
		if size.Add(1) > maxRemembered {
			prepared.Clear()
			size.Store(1)
		}
		prepared.Store(text, value)
		return value, nil
	}
}

func decodeHex(text string) (any, error) {
	digits := strings.TrimPrefix(strings.Join(strings.Fields(text), ""), "0x")
	data, err := hex.DecodeString(digits)
	if err != nil {
		return nil, fmt.Errorf("%.60q is not hex; write two digits for each byte, as in \"0a1f\"", text)
	}
	return data, nil
}
