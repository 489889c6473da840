package native_test

import (
	"testing"

	"github.com/triage/triage/native"
)

func TestLibraries(t *testing.T) {
	for _, test := range []struct {
		name    string
		kind    native.LibraryKind
		modules []string
	}{
		{"m", native.LibraryBase, []string{"libm.so.6", "/lib64/libm-2.31.so", "libm.dylib"}},
		{"c", native.LibraryC, []string{"libc.so.6", "libc-2.17.so", "libc.a(shr_64.o)", "libc.so.6 (deleted)"}},
		{"c++", native.LibraryBase, []string{"libc++.1.dylib", "libc++.so.1"}},
		{"ld", native.LibraryBase, []string{"ld-2.31.so", "ld.so.1"}},
		{"ld-musl-x86_64", native.LibraryC, []string{"ld-musl-x86_64.so.1"}},
		{"j9vm29", native.LibraryVM, []string{"libj9vm29.so", `C:\jdk\J9VM29.dll`, "j9vm29"}},
		{"kernel32", native.LibraryBase, []string{"KERNEL32.DLL"}},
		{"system.native", native.LibraryShipped, []string{"libSystem.Native.so"}},
		{"objc", native.LibraryShipped, []string{"libobjc.A.dylib"}},
		{"net.acme.sound", native.LibraryForeign, []string{"Net.Acme.Sound.dll"}},
		{"", native.LibraryForeign, []string{""}},
	} {
		for _, module := range test.modules {
			if name, kind := native.LibraryName(module), native.KindOfLibrary(module); name != test.name || kind != test.kind {
				t.Errorf("%q is %q of kind %d, want %q of kind %d", module, name, kind, test.name, test.kind)
			}
		}
	}
}
