package signature

import (
	"strings"

	"github.com/triage/triage/native"
)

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
	case "javax", "jdk", "sun", "openj9", "System", "Internal", "Interop", "ILStubClass", coroutineMarker:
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
		if s != "" && s[0] == prefix[0] && strings.HasPrefix(s, prefix) {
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

// markFrames keeps a mark that came with the input, unless the users say whose that code is.
func (s *Signer) markFrames(frames []native.Frame) {
	// The JDK's frames are the commonest, and comparing with a constant takes no call.
	const jdk = "java."
	namesApp := s.app.adds()
	last, isApp, mayBeApp := "", false, !namesApp
	// foreign is the last package that was not the application's. Frames come in runs of those.
	foreign := ""
	for i := range frames {
		f := &frames[i]
		if !namesApp && !f.InApp && len(f.Function) > len(jdk) && f.Function[:len(jdk)] == jdk {
			continue
		}
		if foreign != "" && !f.InApp && strings.HasPrefix(f.Function, foreign) {
			continue
		}
		if f.Function != last {
			last = f.Function
			mayBeApp = s.app.has(last, !namesApp)
			isApp = mayBeApp && (namesApp || last != "" && defaultOwner(last) == application)
			if !isApp && !namesApp {
				if pkg := f.Class[:strings.LastIndexByte(f.Class, '.')+1]; defaultOwner(pkg) != application {
					foreign = pkg
				}
			}
		}
		f.InApp = mayBeApp && (f.InApp || isApp && (namesApp || f.Kind == native.KindManaged))
	}
}

func ownerOf(f *native.Frame) owner {
	if f.InApp {
		return application
	}
	return min(defaultOwner(f.Function), library)
}
