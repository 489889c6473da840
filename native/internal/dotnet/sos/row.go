package sos

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/dotnet/clr"
	"github.com/triage/triage/native/internal/platform"
)

// A row is one line of a stack: "SP IP call site".
type row struct {
	sp, ip uint64
	site   string
}

// parseRow reads a line without its indent. With -f, the row of a runtime Frame has no IP.
func parseRow(line string) (r row, ok bool) {
	r.sp, line, ok = cutAddress(line)
	if !ok {
		return r, false
	}
	if ip, site, ok := cutAddress(line); ok {
		r.ip, r.site = ip, site
		return r, true
	}
	r.site = line
	return r, strings.HasPrefix(line, "[")
}

// cutAddress takes a pointer of 32 or 64 bits, in WinDbg's spelling too, from the start of s.
func cutAddress(s string) (address uint64, rest string, ok bool) {
	end := strings.IndexAny(s, " \t")
	if end < 0 {
		end = len(s)
	}
	if digits := len(strings.TrimPrefix(s[:end], "0x")); digits < 8 || digits > len("00000000`00000000") {
		return 0, s, false
	}
	address, ok = platform.ParseHex(s[:end])
	return address, strings.TrimLeft(s[end:], " \t"), ok
}

// siteFrame reads a call site. All of an exception's rows are managed, whatever they look like.
func siteFrame(site string, intern func(string) string, managed bool) native.Frame {
	if rest, ok := strings.CutPrefix(site, "["); ok {
		label, method, _ := strings.Cut(rest, "]")
		if class, _, _ := strings.Cut(strings.TrimPrefix(label, "FRAME: "), ":"); strings.Contains(class, "Frame") || class == "IL Stub or LCG" {
			return recordFrame(intern(class), strings.TrimSpace(method), intern)
		}
		return corDebugFrame(site, intern)
	}
	module, name := cutModule(site)
	switch {
	case site == "":
		return native.Frame{Kind: native.KindNative}
	case name == "<unknown>", name == "<unknown method>", name == "Unknown":
		return native.Frame{Module: intern(module)}
	case managed, isManaged(module, name):
		return managedFrame(site, intern)
	}
	return nativeFrame(module, name, intern)
}

// cutModule splits "Orders.dll!Orders.Program.Main()".
func cutModule(site string) (module, name string) {
	if i := strings.IndexAny(site, "!("); i >= 0 && site[i] == '!' {
		return site[:i], site[i+1:]
	}
	return "", site
}

// isManaged tells the two kinds of row in "clrstack -f" apart.
func isManaged(module, name string) bool {
	method, _ := clr.CutParameters(name)
	method, _, _ = strings.Cut(method, " + ")
	if strings.Contains(method, "::") || strings.HasSuffix(module, ".so") || strings.Contains(module, ".so.") || strings.HasSuffix(module, ".dylib") {
		return false
	}
	return strings.Contains(method, ".") && (module == "" || strings.Contains(name, "("))
}

// recordFrame is one of the runtime's Frame objects. It has the name of its method, if it has one.
func recordFrame(class, method string, intern func(string) string) native.Frame {
	f := native.Frame{Function: class, Hidden: true}
	// Old versions give the method of a Frame in parentheses.
	if strings.HasPrefix(method, "(") {
		method = strings.TrimSuffix(method[1:], ")")
	}
	if method != "" {
		f = managedFrame(method, intern)
	}
	f.Kind, f.Type = native.KindRuntime, clr.RecordType(class)
	return f
}

// managedFrame reads "Module!Method(args) + 12 [file @ line]", of which only the method is always there.
func managedFrame(site string, intern func(string) string) native.Frame {
	module, site := cutModule(site)
	name, parameters := clr.CutParameters(site)
	end := strings.IndexByte(parameters, ')')
	if end < 0 {
		end = len(parameters) - 1
	}
	method, tail := site[:len(name)+end+1], parameters[end+1:]
	if parameters == "" {
		method, _ = cframe.CutOffset(method)
	}
	f := clr.Frame(intern(method))
	if module != "UNKNOWN" {
		f.Module = intern(module)
	}
	if _, place, ok := strings.Cut(tail, "["); ok {
		if at := strings.LastIndex(place, " @ "); at >= 0 {
			f.File, f.Line = intern(place[:at]), number(strings.TrimSuffix(place[at+len(" @ "):], "]"))
		}
	}
	return f
}

// corDebugFrame reads a row of "clrstack -i": "[DEFAULT] [hasThis] Void Type.Method(String) (/app/Orders.dll)".
func corDebugFrame(site string, intern func(string) string) native.Frame {
	name, parameters := clr.CutParameters(site)
	// The return type can have blanks in its brackets, but the name has none.
	name = name[strings.LastIndexByte(name, ' ')+1:]
	module := ""
	if at := strings.Index(parameters, ") ("); at >= 0 {
		parameters, module = parameters[:at+1], strings.TrimSuffix(parameters[at+len(") ("):], ")")
	}
	f := clr.Frame(intern(strings.ReplaceAll(name, "/", "+") + parameters))
	f.Module = intern(platform.BaseName(module))
	return f
}

// nativeFrame reads "symbol + 12 at file:line".
func nativeFrame(module, name string, intern func(string) string) native.Frame {
	name, place, _ := strings.Cut(name, " at ")
	name, offset, _ := strings.Cut(name, " + ")
	// This is lldb's made-up name for an address that has none.
	if strings.HasPrefix(name, "___lldb_unnamed_symbol") {
		name, offset = "", ""
	}
	f := cframe.New(intern(name), intern(module))
	if offset != "" {
		f.Offset = number(offset)
	}
	if colon := strings.LastIndexByte(place, ':'); colon > 0 {
		f.File, f.Line = intern(place[:colon]), number(place[colon+1:])
	}
	return f
}

// number reads a decimal or "0x" number, or gives 0.
func number(s string) int {
	n, err := strconv.ParseUint(s, 10, 31)
	if strings.HasPrefix(s, "0x") {
		n, err = strconv.ParseUint(s[2:], 16, 31)
	}
	if err != nil {
		return 0
	}
	return int(n)
}
