package native

import "strings"

// A LibraryKind says who ships a native library.
type LibraryKind uint8

// The kinds of library. Signatures depend on them, so moving a name to or from
// LibraryC, LibraryBase or LibraryVM changes fingerprints.
const (
	// LibraryForeign comes with neither a runtime nor an operating system.
	LibraryForeign LibraryKind = iota
	// LibraryC is the C or thread library, through which signals arrive.
	LibraryC
	// LibraryBase lies under all code: the loader, the C++ runtime, the Java launcher.
	LibraryBase
	// LibraryVM is a virtual machine, its compiler or its host.
	LibraryVM
	// LibraryShipped is any other library of a JDK, of .NET or of an operating system.
	LibraryShipped
)

// LibraryName drops what differs between systems and releases from a library's path:
// "/lib/libm-2.31.so" and "libm.so.6" are "m", and "J9VM29.dll" is "j9vm29".
func LibraryName(module string) string {
	name := strings.ToLower(module[strings.LastIndexAny(module, `/\`)+1:])
	for _, extension := range [...]string{".so", ".dll", ".dylib", ".exe", ".a"} {
		if !strings.Contains(name, extension) {
			continue // Searching forwards is several times faster.
		}
		// A version can follow, or on AIX the archive's member.
		if at := strings.LastIndex(name, extension); at > 0 && !startsWithLetter(name[at+len(extension):]) {
			name = name[:at]
		}
	}
	number := len(strings.TrimRight(name, "0123456789.-"))
	if at := strings.IndexAny(name[number:], ".-"); at >= 0 {
		name = name[:number+at]
	}
	return strings.TrimPrefix(name, "lib")
}

func startsWithLetter(s string) bool { return s != "" && 'a' <= s[0] && s[0] <= 'z' }

// KindOfLibrary returns the kind of the library at a path, or with a base name.
func KindOfLibrary(module string) LibraryKind {
	name := LibraryName(module)
	if kind, listed := libraryKinds[name]; listed {
		return kind
	}
	for _, family := range libraryFamilies {
		if strings.HasPrefix(name, family.prefix) {
			return family.kind
		}
	}
	return LibraryForeign
}

var libraryKinds = func() map[string]LibraryKind {
	const (
		jdk = `javaw jimage jsig jsvml simdsort sleef syslookup verify zip net nio extnet sctp rmi prefs attach instrument jdwp
			dt_socket dt_shmem management jaas j2pkcs11 j2gss j2pcsc sunec sunmscapi awt jawt fontmanager freetype javajpeg lcms
			mlib_image jsound splashscreen le saproc jncrypto `
		dotnet  = `createdump `
		unix    = `z resolv ld64 objc dispatch `
		windows = `user32 win32u gdi32 advapi32 ws2_32 mswsock ole32 combase rpcrt4`
	)
	kinds := map[string]LibraryKind{}
	for kind, names := range map[LibraryKind]string{
		LibraryC:       `c pthread pthreads`,
		LibraryBase:    `m dl rt ld stdc++ c++ c++abi gcc_s dyld [vdso] ntdll kernel32 kernelbase ucrtbase jli`,
		LibraryVM:      `jvm java coreclr clr clrjit clrgc hostfxr hostpolicy dotnet`,
		LibraryShipped: jdk + dotnet + unix + windows,
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = kind
		}
	}
	return kinds
}()

// libraryFamilies has a prefix before any that it starts with.
var libraryFamilies = [...]struct {
	prefix string
	kind   LibraryKind
}{
	{"j9", LibraryVM}, {"jclse", LibraryVM}, {"omrsig", LibraryVM},
	{"c.musl", LibraryC}, {"ld-musl", LibraryC}, {"linux-vdso", LibraryC}, {"system_", LibraryC},
	{"ld-", LibraryBase}, {"vcruntime", LibraryBase}, {"msvcr", LibraryBase},
	{"omr", LibraryShipped}, {"cuda4j", LibraryShipped}, {"management_", LibraryShipped}, {"awt_", LibraryShipped},
	{"clrjit", LibraryShipped}, {"clrgc", LibraryShipped}, {"mscor", LibraryShipped}, {"system.", LibraryShipped},
	{"nss_", LibraryShipped}, {"msvcp", LibraryShipped},
}
