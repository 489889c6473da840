// Package jvm holds what every reader of Java stacks shares: one spelling for
// a method, the frame types that names decide, and the text form of a frame.
package jvm

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/text"
)

// Frame returns the managed frame of a method. The class may be written with
// dots or slashes. The frame shares no memory with the arguments.
func Frame(class, method string) native.Frame {
	name, suffix := cutHiddenSuffix(class)
	var b strings.Builder
	b.Grow(len(class) + 1 + len(method))
	for i := range len(name) {
		if c := name[i]; c == '/' {
			b.WriteByte('.')
		} else {
			b.WriteByte(c)
		}
	}
	if suffix != "" {
		b.WriteByte('/')
		b.WriteString(suffix)
	}
	if class != "" && method != "" {
		b.WriteByte('.')
	}
	b.WriteString(method)

	function := b.String()
	f := native.Frame{Function: function, Class: function[:len(class)], Method: function[len(function)-len(method):]}
	f.Type = typeByName(&f)
	f.Hidden = suffix != "" || hiddenByName(&f)
	return f
}

// cutHiddenSuffix splits off the number that a VM adds to the name of a class
// that it spun at run time. VMs join it with "/", "." or "+", in hex or decimal.
func cutHiddenSuffix(class string) (name, suffix string) {
	at := len(class)
	for at > 0 && isHexDigit(class[at-1]) {
		at--
	}
	marked := at < len(class) && strings.HasSuffix(class[:at], "0x")
	if marked {
		at -= len("0x")
	}
	if at < 2 || at == len(class) || !text.IsDigit(class[at]) {
		return class, ""
	}
	if joint := class[at-1]; joint == '/' || joint == '.' || joint == '+' && marked {
		return class[:at-1], class[at:]
	}
	return class, ""
}

func isHexDigit(c byte) bool { return text.IsDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

func typeByName(f *native.Frame) native.CLRDataDetailedFrameType {
	if f.Method == "<clinit>" {
		return native.FrameClassInit
	}
	switch f.Function {
	case "java.lang.Thread.run",
		"java.lang.VirtualThread.run",
		"java.lang.ref.Finalizer$FinalizerThread.run",
		"java.lang.ref.Reference$ReferenceHandler.run",
		"java.util.TimerThread.run",
		"java.util.concurrent.ForkJoinWorkerThread.run",
		"jdk.internal.misc.InnocuousThread.run",
		"jdk.internal.vm.Continuation.enter":
		return native.FrameThreadStart
	}
	switch f.Class {
	case "java.security.AccessController", "java.security.AccessControlContext", "java.lang.SecurityManager":
		return native.FrameSecurity
	}
	return native.FrameUnrecognized
}

// hiddenByName knows the methods that the JDK marks @Hidden. Dumps list them
// and exception traces do not, so one stack would otherwise have two forms.
func hiddenByName(f *native.Frame) bool {
	if inner, ok := strings.CutPrefix(f.Class, "java.lang.invoke."); ok {
		return strings.HasPrefix(inner, "LambdaForm$") || strings.HasSuffix(inner, "$Holder") ||
			inner == "VarHandleGuards" || strings.Contains(f.Method, "_thunkArchetype_")
	}
	switch f.Function {
	case "java.lang.ScopedValue$Carrier.runWith",
		"java.lang.Thread.runWith",
		"java.lang.VirtualThread$VThreadContinuation$1.run",
		"java.lang.VirtualThread.yieldContinuation",
		"java.security.AccessController.executePrivileged",
		"jdk.internal.reflect.DirectConstructorHandleAccessor.invokeImpl",
		"jdk.internal.reflect.DirectMethodHandleAccessor.invokeImpl",
		"jdk.internal.vm.Continuation.enter",
		"jdk.internal.vm.Continuation.enter0",
		"jdk.internal.vm.Continuation.enterSpecial",
		"jdk.internal.vm.Continuation.yield",
		"jdk.internal.vm.Continuation.yield0":
		return true
	}
	// A lambda class can come without its number.
	_, after, found := strings.Cut(f.Class, "$$Lambda")
	return found && strings.Trim(after, "$0123456789") == ""
}
