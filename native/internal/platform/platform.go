// Package platform turns the runtimes' many spellings of systems, processors,
// signals, paths and addresses into the model's.
package platform

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
)

type spelling struct{ text, name string }

var systems = [...]spelling{
	{"linux", "linux"}, {"darwin", "darwin"}, {"mac", "darwin"}, {"osx", "darwin"}, {"os x", "darwin"},
	{"windows", "windows"}, {"win", "windows"}, {"aix", "aix"}, {"z/os", "zos"}, {"zos", "zos"}, {"os/390", "zos"},
	{"solaris", "solaris"}, {"sunos", "solaris"}, {"freebsd", "freebsd"}, {"openbsd", "openbsd"}, {"netbsd", "netbsd"},
	// HotSpot calls macOS by the name of its port.
	{"bsd", "darwin"},
}

// A spelling comes before any that it starts with.
var processors = [...]spelling{
	{"amd64", "amd64"}, {"x86_64", "amd64"}, {"x86-64", "amd64"}, {"x64", "amd64"},
	{"aarch64", "arm64"}, {"arm64", "arm64"}, {"aarch32", "arm"}, {"arm", "arm"},
	{"ppc64le", "ppc64le"}, {"ppc64", "ppc64"}, {"ppc", "ppc"}, {"s390x", "s390x"}, {"s390", "s390"},
	{"riscv", "riscv64"}, {"loongarch64", "loong64"}, {"sparc", "sparc64"}, {"ia64", "ia64"},
	{"x86", "386"}, {"i386", "386"}, {"i586", "386"}, {"i686", "386"}, {"ia32", "386"},
}

// OS returns Go's name for the system that s mentions, as in "Windows Server
// 2019" or "linux-amd64", or "" if it mentions none.
func OS(s string) string { return lookUp(s, systems[:]) }

// Arch returns Go's name for the processor that s mentions, or "".
func Arch(s string) string { return lookUp(s, processors[:]) }

func lookUp(s string, table []spelling) string {
	s = strings.ToLower(s)
	for _, entry := range table {
		for from := 0; ; {
			i := strings.Index(s[from:], entry.text)
			if i < 0 {
				break
			}
			if i += from; i == 0 || s[i-1] < 'a' || s[i-1] > 'z' {
				return entry.name
			}
			from = i + 1
		}
	}
	return ""
}

// BaseName returns the last element of a path from any system.
func BaseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }

// ParseHex reads up to 64 bits of hex digits, with or without "0x" and WinDbg's backtick.
func ParseHex(s string) (uint64, bool) {
	s = strings.TrimSpace(s)
	if len(s) > 2 && s[0] == '0' && s[1]|0x20 == 'x' {
		s = s[2:]
	}
	n, err := strconv.ParseUint(strings.Replace(s, "`", "", 1), 16, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

// HexAddress returns hex digits in the model's form, such as "0x8", or "" if s is no address.
func HexAddress(s string) string {
	n, ok := ParseHex(s)
	if !ok {
		return ""
	}
	return native.Address(n).String()
}
