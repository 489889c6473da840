package builtins

import (
	"strings"
	"sync"

	"github.com/triage/triage/native"
)

// systemLibraries is the libraries of the JDKs, .NET and the operating systems,
// as libraryStem gives their names.
var systemLibraries = sync.OnceValue(func() *Pattern {
	const (
		jdk = `java javaw jvm jli jimage jsig jsvml simdsort sleef syslookup verify zip net nio extnet sctp rmi prefs
			attach instrument jdwp dt_socket dt_shmem management management_* jaas j2pkcs11 j2gss j2pcsc sunec sunmscapi
			awt awt_* jawt fontmanager freetype javajpeg lcms mlib_image jsound splashscreen le saproc`
		openJ9 = `j9* jclse* omr* cuda4j* jncrypto`
		dotnet = `dotnet coreclr clr clrjit* clrgc* mscor* hostfxr hostpolicy system.* createdump`
		unix   = `c c.musl* m dl rt z pthread pthreads gcc_s stdc++ c++ c++abi resolv nss_* ld ld-* ld64 linux-vdso [vdso]
			system_* system.b dyld objc objc.a dispatch`
		windows = `ntdll kernel32 kernelbase ucrtbase msvcr* msvcp* vcruntime* user32 win32u gdi32 advapi32 ws2_32 mswsock
			ole32 combase rpcrt4`
	)
	p, err := compilePattern(strings.Join(strings.Fields(strings.Join([]string{jdk, openJ9, dotnet, unix, windows}, " ")), "|"))
	if err != nil {
		panic(err)
	}
	return p
})

func isSystemModule(module string) bool { return systemLibraries().Match(libraryStem(module)) }

// libraryStem reduces "/lib/libc-2.31.so" and "libc.so.6" to "c".
func libraryStem(module string) string {
	stem := strings.ToLower(module[strings.LastIndexAny(module, `/\`)+1:])
	stem, _, _ = strings.Cut(stem, ".so.")
	for _, extension := range [...]string{".so", ".dll", ".dylib", ".exe", ".a"} {
		stem = strings.TrimSuffix(stem, extension)
	}
	if i := strings.LastIndexByte(stem, '-'); i > 0 && strings.Trim(stem[i+1:], "0123456789.") == "" {
		stem = stem[:i]
	}
	return strings.TrimPrefix(stem, "lib")
}

func addressBelow(text string, limit int) (bool, error) {
	var address native.Address
	if err := address.UnmarshalText([]byte(text)); err != nil {
		return false, err
	}
	return text != "" && limit > 0 && uint64(address) < uint64(limit), nil
}
