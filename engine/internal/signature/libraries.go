package signature

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/triage/triage/native"
)

// inSystem reports whether a frame is in a library that lies under all code, and so tells of no bug.
func inSystem(f *native.Frame) bool {
	kind := native.KindOfLibrary(f.Module)
	return kind == native.LibraryC || kind == native.LibraryBase
}

// inVM counts libffi too, through which OpenJ9 calls native methods.
func inVM(f *native.Frame) bool {
	return native.KindOfLibrary(f.Module) == native.LibraryVM || native.LibraryName(f.Module) == "ffi"
}

// unpackedMark is what a library gains in its name when it is copied from a jar to a temporary file.
// Six digits are more than any version has.
var unpackedMark = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]{6,}`)

// placeName stands in for the symbol that a frame lacks. An offset holds for one build
// only, so unlike [native.LibraryName] it keeps the major version of "libcart-2.1.so".
func placeName(f *native.Frame) string {
	stem, _, _ := strings.Cut(strings.ToLower(f.Module), ".")
	stem = strings.TrimPrefix(stem, "lib")
	if strings.ContainsAny(stem, "-0123456789") {
		stem = unpackedMark.ReplaceAllString(stem, "#")
	}
	return fmt.Sprintf("%s+%#x", strings.TrimSuffix(stem+"!"+f.Function, "!"), f.Offset)
}
