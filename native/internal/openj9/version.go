package openj9

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
)

// SetVersion reads text such as "JRE 21 Linux amd64-64 (build 21.0.12)",
// "openj9-0.60.0" or "21.0.12-openj9-0.60.0". It may be called with several, in
// any order. Version becomes the OpenJ9 release if any text has it, and else the
// Java version, which is also attrs["java_version"].
func SetVersion(d *native.Dump, text string) {
	before, after, _ := strings.Cut(text, "openj9-")
	if version := leadingVersion(after); strings.HasPrefix(version, "0.") {
		d.Version = version
	}
	java := javaVersion(before)
	known := d.Attrs["java_version"]
	// The longer is the more exact: "21.0.12" against "21".
	if len(java) <= len(known) {
		return
	}
	assemble.Attr(d, "java_version", java)
	if d.Version == known {
		d.Version = java
	}
}

func javaVersion(text string) string {
	version := leadingVersion(text)
	for _, label := range [...]string{"JRE ", "J2RE ", "(build "} {
		if _, after, ok := strings.Cut(text, label); ok {
			// IBM's older builds are dates, which have no dot.
			if v := leadingVersion(after); v != "" && (version == "" || strings.Contains(v, ".")) {
				version = v
			}
		}
	}
	return version
}

func leadingVersion(s string) string {
	if s == "" || s[0] < '0' || s[0] > '9' {
		return ""
	}
	end := len(s) - len(strings.TrimLeft(s, "0123456789._"))
	return strings.Clone(strings.TrimRight(s[:end], "._"))
}
