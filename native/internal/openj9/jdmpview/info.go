package jdmpview

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/cframe"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
)

const corruptData = "<corrupt data encountered>"

// An infoThread follows one thread in the output of "info thread".
type infoThread struct {
	open bool
	walk native.Walk
	// awaitsName is set between a native thread and the Java thread that runs on it.
	awaitsName   bool
	inJavaFrames bool
}

func (r *reader) beginInfo() {
	r.endWalk()
	r.endInfo()
	r.info = infoThread{open: true, walk: native.Walk{ResultSource: native.SourceInferred}}
}

func (r *reader) endInfo() {
	if r.info.open {
		cframe.HideMachinery(r.info.walk.Frames)
		r.threads.add(r.info.walk)
		r.info = infoThread{}
	}
}

func (r *reader) readInfo(line string) bool {
	t := &r.info
	label, value, _ := strings.Cut(line, ":")
	value = strings.TrimSpace(value)
	switch {
	case label == "thread id":
		r.beginInfo()
		t.walk.OSID = parseID(value)
		return true
	case label == "name" && (t.awaitsName || r.describesThread()):
		if !t.awaitsName {
			r.beginInfo()
		}
		t.walk.Thread, t.awaitsName = strings.Clone(value), false
		return true
	case label == "Thread object" && !t.open:
		r.beginInfo()
	case !t.open:
		return false
	}

	switch label {
	case "associated Java thread":
		t.awaitsName = value == ""
	case "id":
		t.walk.OSID = parseID(value)
	case "Thread object":
		t.walk.Virtual = strings.HasPrefix(value, "java/lang/VirtualThread ")
	case "Native info":
		if fields := strings.Fields(value); len(fields) > 1 {
			t.walk.ID = platform.HexAddress(fields[1])
		}
	case "Thread.State":
		if !strings.HasPrefix(value, "<") {
			t.walk.State = r.in.Intern(value)
		}
	case "waiting to enter", "parked on", "waiting to be notified on":
		r.readLock(label, value)
	case "Java stack frames":
		t.inJavaFrames = true
	case "bp":
		t.readFrame(value)
	case corruptData:
		if t.inJavaFrames {
			t.setCorrupt()
		}
	case "objects":
	default:
		return false
	}
	return true
}

// describesThread tells a thread's "name:" from any other by the lines below it.
func (r *reader) describesThread() bool {
	for _, line := range r.in.Ahead(5) {
		if strings.Contains(line, "Thread object: ") {
			return true
		}
	}
	return false
}

func (t *infoThread) setCorrupt() {
	t.walk.Result, t.walk.Reason = native.ResultStackCorrupt, "jdmpview printed "+corruptData+" in place of a frame"
}

// readLock reads `java/lang/Object@0xffe75630 owner name: "a" owner id: 1683`.
func (r *reader) readLock(how, s string) {
	walk := &r.info.walk
	object, owner, _ := strings.Cut(s, " owner name: ")
	if name, id, ok := strings.Cut(object, `" with ID `); ok {
		walk.Lock = strings.TrimPrefix(name, `"`) + "@" + id
	} else if strings.Contains(object, "@") {
		walk.Lock = strings.Clone(strings.ReplaceAll(object, "/", "."))
	}
	name, id, _ := strings.Cut(owner, `" owner id: `)
	if name, owned := strings.CutPrefix(name, `"`); owned && name != "<unknown>" && how != "waiting to be notified on" {
		walk.BlockedBy = strings.Clone(strings.TrimSuffix(name, `"`))
		r.threads.waitFor(walk.OSID, parseID(id))
	}
}

// readFrame reads what follows "bp:" in either form:
//
//	0x1bc5c8  method: void com/acme/Shop.hold(int)  source: Shop.java:91
//	0x7f31a0 pc: 0x7f31a198 /lib/libc.so.6::pthread_cond_wait+0xcb
func (t *infoThread) readFrame(s string) {
	_, method, isJava := strings.Cut(s, " method: ")
	if !isJava {
		if _, place, ok := strings.Cut(s, " pc: "); ok {
			t.walk.Frames = assemble.AppendFrame(t.walk.Frames, nativeFrame(place))
		}
		return
	}
	method, source, _ := strings.Cut(method, " source: ")
	name, _, _ := strings.Cut(method, "(")
	name = strings.TrimSpace(name)
	frame, ok := openj9.ParseMethod(name[strings.LastIndexByte(name, ' ')+1:])
	if !ok {
		if strings.Contains(method, corruptData) {
			t.setCorrupt()
		}
		return
	}
	if strings.HasSuffix(method, "(Native Method)") {
		frame.Type = native.FrameTransitionToUnmanaged
	}
	if colon := strings.LastIndexByte(source, ':'); colon > 0 {
		if file := source[:colon]; file != "null" && file[0] != '<' {
			frame.File = strings.Clone(file)
		}
		frame.Line = parseID(source[colon+1:])
	}
	t.walk.Frames = assemble.AppendFrame(t.walk.Frames, frame)
}

func nativeFrame(s string) native.Frame {
	pc, place, _ := strings.Cut(strings.Clone(s), " ")
	module, symbol, named := strings.Cut(place, "::")
	offset := 0
	if strings.HasPrefix(place, "<") {
		module = ""
	} else if !named {
		module, offset = cframe.CutOffset(module)
	}
	frame := cframe.New(symbol, module)
	address, _ := platform.ParseHex(pc)
	frame.Address, frame.Offset = native.Address(address), max(offset, frame.Offset)
	return frame
}

// parseID reads a decimal or "0x" number, and gives 0 for anything else.
func parseID(s string) int {
	n, err := strconv.ParseUint(s, 0, 31)
	if err != nil {
		return 0
	}
	return int(n)
}
