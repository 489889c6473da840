package openj9

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestSetVersion(t *testing.T) {
	const jre = "JRE 21 Linux amd64-64 (build 21.0.12+8)"
	for _, c := range []struct {
		texts         []string
		version, java string
	}{
		{[]string{jre}, "21.0.12", "21.0.12"},
		{[]string{jre, "openj9-0.60.0"}, "0.60.0", "21.0.12"},
		{[]string{"openj9-0.60.0-m1", "JRE 21", jre}, "0.60.0", "21.0.12"},
		{[]string{"21.0.12-openj9-0.60.0"}, "0.60.0", "21.0.12"},
		{[]string{"JRE 1.8.0 Linux amd64-64 (build 1.8.0_265-b01)"}, "1.8.0_265", "1.8.0_265"},
		{[]string{"JRE 1.6.0 Windows XP x86-32 (build 20090215_29883)"}, "1.6.0", "1.6.0"},
		{[]string{"REDACTED"}, "", ""},
	} {
		d := &native.Dump{}
		for _, text := range c.texts {
			SetVersion(d, text)
		}
		if d.Version != c.version || d.Attrs["java_version"] != c.java {
			t.Errorf("%q: got %q and %q, want %q and %q", c.texts, d.Version, d.Attrs["java_version"], c.version, c.java)
		}
	}
}
