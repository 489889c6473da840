package script

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/triage/triage/builtins"
)

// fixes takes a version or a list of them, and holds them as [builtins.HasFix] takes them.
type fixes string

func (f *fixes) Unpack(v starlark.Value) error {
	list, isList := v.(starlark.Iterable)
	if !isList {
		list = starlark.Tuple{v}
	}
	var versions []string
	for item := range starlark.Elements(list) {
		version, ok := starlark.AsString(item)
		if !ok {
			return fmt.Errorf("got %s, want string", item.Type())
		}
		versions = append(versions, version)
	}
	*f = fixes(strings.Join(versions, ", "))
	return nil
}

func checkFixedIn(versions string) error {
	for version := range strings.SplitSeq(versions, ", ") {
		if _, ok := builtins.CompareVersions(version, version); versions != "" && !ok {
			return fmt.Errorf("fixed_in is %.60q, which is no version; write one such as \"0.60.0\"", version)
		}
	}
	return nil
}
