package signature

import (
	"strings"

	"github.com/triage/triage/native"
)

// UnnamedTest is the name of a failure that a report counts and does not list.
const UnnamedTest = "(unnamed)"

// testKey knows a failed test with no frames by its name. Gradle and JUnit differ on the brackets after it.
func testKey(test native.TestCase) key {
	name := strings.TrimSuffix(test.Name, "()")
	if test.Suite != "" && test.Suite != test.Name {
		name = test.Suite + "." + name
	}
	// To accept an unnamed failure would be to accept any.
	return key{head: "failed test " + strings.Join(strings.Fields(name), " "), thin: test.Name == UnnamedTest}
}
