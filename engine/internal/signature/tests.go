package signature

import (
	"slices"
	"strings"

	"github.com/triage/triage/native"
)

// UnnamedTest is the name of a failure that a report counts and does not list.
const UnnamedTest = "(unnamed)"

const testHead = "failed test "

// IsOfTest reports whether a signature knows a failure by the name of its test.
func IsOfTest(signature string) bool { return strings.HasPrefix(signature, testHead) }

// testKey knows a failed test with no frames by its name. Gradle and JUnit differ on the brackets after it.
func testKey(test native.TestCase) key {
	name := strings.TrimSuffix(test.Name, "()")
	if test.Suite != "" && test.Suite != test.Name {
		name = test.Suite + "." + name
	}
	// To accept an unnamed failure would be to accept any.
	return key{head: testHead + strings.Join(strings.Fields(name), " "), thin: test.Name == UnnamedTest}
}

// isRunnersVerdict reports whether a test failed in no code of its own, as when an expected exception
// did not come. All such tests have the same frames, and a known one must not excuse the rest.
func isRunnersVerdict(test native.TestCase, w *native.Walk) bool {
	class := test.Suite[strings.LastIndexByte(test.Suite, '.')+1:]
	return test.Name != UnnamedTest && len(w.Causes) == 0 && !slices.ContainsFunc(w.Frames, func(f native.Frame) bool {
		return f.InApp || class != "" && strings.Contains(f.Class, class)
	})
}
