package builtins

import (
	"strings"
	"testing"
)

func TestHasFix(t *testing.T) {
	for _, c := range []struct{ fixedIn, with, without string }{
		{"0.60.0", "0.60.0 0.61.0 1.0", "0.59.9 0.60.0-m1 unknown"},
		{"11.0.10, 1.8.0_275", "1.8.0_275 8u392 11.0.10+9 11.0.22 17.0.1", "1.7.0_300 1.8.0_272 9.0.4 11.0.9+11 11"},
		{"0.48.1, 0.51.0", "0.48.1 0.48.2 0.51.0 0.60.0", "0.48.0 0.49.0 0.50.1"},
		{"2.3.5, 2.4.1, 3.0.1", "2.3.6 2.4.1 2.5.0 v3.1", "2.4.0 3.0.0 3.0.1-rc1"},
		{"", "", "1.0"},
	} {
		for want, versions := range map[bool]string{true: c.with, false: c.without} {
			for version := range strings.FieldsSeq(versions) {
				if HasFix(version, c.fixedIn) != want {
					t.Errorf("HasFix(%q, %q) is not %v", version, c.fixedIn, want)
				}
			}
		}
	}
}
