package signature

import (
	"strings"

	"github.com/triage/triage/native"
)

// A Pattern names code. Without a "*" it is a package, class or function and
// all below it; with one, "*" stands for any text and the whole name must match.
type Pattern string

func (p Pattern) matches(function string) bool {
	first, rest, isGlob := strings.Cut(string(p), "*")
	function, ok := strings.CutPrefix(function, first)
	if !ok {
		return false
	}
	if !isGlob {
		return function == "" || strings.HasSuffix(first, ".") || strings.IndexByte(".$+:", function[0]) >= 0
	}
	for {
		piece, after, more := strings.Cut(rest, "*")
		if !more {
			return strings.HasSuffix(function, piece)
		}
		if _, function, ok = strings.Cut(function, piece); !ok {
			return false
		}
		rest = after
	}
}

func matchesAny(patterns []Pattern, function string) bool {
	for _, p := range patterns {
		if p.matches(function) {
			return true
		}
	}
	return false
}

// An owner says whose managed code a frame runs.
type owner uint8

const (
	// A platform's frames change with the JDK or VM in use.
	platform owner = iota
	library
	application
)

// defaultOwner takes all code for the application's but the runtimes' own and the commonest frameworks.
func defaultOwner(function string) owner {
	if strings.HasPrefix(function, "java.") {
		return platform
	}
	root, rest, _ := strings.Cut(function, ".")
	switch root {
	case "javax", "jdk", "sun", "openj9", "System", "Internal", "Interop", "ILStubClass":
		return platform
	case "jakarta", "kotlin", "kotlinx", "scala", "groovy", "clojure", "junit", "reactor", "akka", "okhttp3",
		"Microsoft", "MS", "Xunit", "NUnit", "Newtonsoft":
		return library
	case "com":
		if hasAnyPrefix(rest, "sun.", "ibm.oti.", "ibm.jit.", "ibm.jvm.", "ibm.lang.", "ibm.java.", "ibm.tools.attach.") {
			return platform
		}
		if hasAnyPrefix(rest, "google.common.", "fasterxml.", "ibm.ws.", "ibm.wsspi.", "intellij.", "zaxxer.") {
			return library
		}
	case "org":
		if hasAnyPrefix(rest, "apache.", "springframework.", "junit.", "testng.", "mockito.", "opentest4j.", "gradle.",
			"hibernate.", "eclipse.jetty.", "eclipse.osgi.", "codehaus.", "glassfish.", "jboss.", "slf4j.") {
			return library
		}
	case "io":
		if hasAnyPrefix(rest, "netty.", "grpc.", "vertx.", "undertow.", "openliberty.", "reactivex.") {
			return library
		}
	}
	return application
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func (s *Signer) markApp(w *native.Walk) {
	s.markFrames(w.Frames)
	for _, cause := range w.Causes {
		s.markFrames(cause.Frames)
	}
	for _, cause := range w.Suppressed {
		s.markFrames(cause.Frames)
	}
}

// markFrames keeps a mark that came with the input, unless the users say which code is theirs.
func (s *Signer) markFrames(frames []native.Frame) {
	last, isApp := "", false
	for i := range frames {
		f := &frames[i]
		if f.Function != last {
			last, isApp = f.Function, s.isApp(f.Function)
		}
		if len(s.App) > 0 {
			f.InApp = isApp
		} else if isApp && f.Kind == native.KindManaged {
			f.InApp = true
		}
	}
}

func (s *Signer) isApp(function string) bool {
	if len(s.App) > 0 {
		return matchesAny(s.App, function)
	}
	return function != "" && defaultOwner(function) == application
}

func ownerOf(f *native.Frame) owner {
	if f.InApp {
		return application
	}
	return min(defaultOwner(f.Function), library)
}

// A moduleKind says whose native library a frame runs in.
type moduleKind uint8

const (
	foreignModule moduleKind = iota
	systemModule
	vmModule
)

// moduleStem drops what differs between operating systems: libj9vm29.so and J9VM29.dll are both j9vm29.
func moduleStem(module string) string {
	stem, _, _ := strings.Cut(strings.ToLower(module), ".")
	return strings.TrimPrefix(stem, "lib")
}

func kindOfModule(module string) moduleKind {
	stem := moduleStem(module)
	switch stem {
	case "c", "m", "dl", "rt", "pthread", "pthreads", "stdc++", "c++", "c++abi", "gcc_s", "dyld",
		"ntdll", "kernel32", "kernelbase", "msvcrt", "ucrtbase", "[vdso]", "jli":
		// The Java launcher, too, lies under every main thread.
		return systemModule
	case "jvm", "java", "coreclr", "clr", "clrjit", "clrgc", "hostfxr", "hostpolicy", "dotnet", "ffi":
		return vmModule
	}
	switch {
	case hasAnyPrefix(stem, "c-2", "pthread-2", "ld-", "system_", "vcruntime", "msvcr", "linux-vdso"):
		return systemModule
	case hasAnyPrefix(stem, "j9", "jclse", "omrsig"):
		return vmModule
	}
	return foreignModule
}
