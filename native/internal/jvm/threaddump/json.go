package threaddump

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/text"
)

// The keys that give the JSON forms away. "threadName" would not do: every line of a JSON log has it.
const (
	jcmdKey     = `"threadDump"`
	actuatorKey = `"blockedCount"`
)

// cutKey cuts a line around a key and its colon. The same text can be a value, such as a method's name.
func cutKey(line, key string) (before, after string, found bool) {
	for rest := line; ; {
		_, rest, found = strings.Cut(rest, key)
		if !found {
			return line, "", false
		}
		after, found = strings.CutPrefix(strings.TrimLeft(rest, " "), ":")
		if found {
			return line[:len(line)-len(rest)-len(key)], after, true
		}
	}
}

func beginsJSON(line string) int {
	before, _, found := cutKey(line, jcmdKey)
	if !found {
		before, _, found = cutKey(line, actuatorKey)
		if !found {
			return -1
		}
	}
	at := len(before)
	if brace := strings.IndexByte(line[:at], '{'); brace >= 0 {
		return len(strings.TrimSuffix(line[:brace], "["))
	}
	return at
}

// A jsonReader decodes one thread at a time, so that a document that is cut short still gives the rest.
type jsonReader struct {
	decoder *jsontext.Decoder
	dump    *native.Dump
	parser  jvm.Frames
	threads []*thread
}

func readJSON(in *text.Lines) (*native.Dump, error) {
	r := jsonReader{dump: newDump()}
	line := in.Text()
	decode, start := r.jcmdObject, ""
	if _, value, found := cutKey(line, jcmdKey); found {
		start = value
		if above, ok := in.Before(1); ok && strings.TrimSpace(above) == "{" {
			in.ClaimBefore(1)
		}
	} else if start, found = actuatorStart(in); found {
		decode = r.actuatorThreads
	} else {
		return nil, nil
	}
	r.decoder = jsontext.NewDecoder(&jsonLines{in: in, pending: start}, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

	err := decode()
	if len(r.threads) == 0 && r.dump.PID == 0 {
		return nil, nil
	}
	r.dump.Walks = linkedWalks(r.threads, nil)
	r.dump.Truncated = err != nil
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return r.dump, fmt.Errorf("the thread dump's JSON is damaged on line %d, after %d threads: %w", in.Number(), len(r.threads), err)
	}
	return r.dump, nil
}

// jsonLines gives a decoder the document's lines one at a time, without the log's in between.
type jsonLines struct {
	in      *text.Lines
	pending string
}

func (l *jsonLines) Read(p []byte) (int, error) {
	for l.pending == "" {
		if !l.in.Next() {
			return 0, io.EOF
		}
		line := strings.TrimSpace(l.in.Text())
		if _, _, another := cutKey(line, jcmdKey); another {
			return 0, io.EOF
		}
		if rest := strings.TrimLeft(line, "[]{}, "); line != "" && (rest == "" || rest[0] == '"' || rest == "null") {
			l.in.Claim()
			l.pending = line
		}
	}
	n := copy(p, l.pending)
	l.pending = l.pending[n:]
	return n, nil
}

// each calls read for each element of an array, or each member of an object.
func (r *jsonReader) each(open jsontext.Kind, read func() error) error {
	if r.decoder.PeekKind() != open {
		return r.decoder.SkipValue()
	}
	if _, err := r.decoder.ReadToken(); err != nil {
		return err
	}
	for kind := r.decoder.PeekKind(); kind != ']' && kind != '}'; kind = r.decoder.PeekKind() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

// A scalar is a string or a number. JDK versions differ in which they write.
type scalar string

func (s *scalar) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if kind := d.PeekKind(); kind != '"' && kind != '0' {
		return d.SkipValue()
	}
	token, err := d.ReadToken()
	if err == nil {
		*s = scalar(token.String())
	}
	return err
}

// jcmdObject reads the dump's object, and also each container of threads within it.
func (r *jsonReader) jcmdObject() error {
	return r.each('{', func() error {
		token, err := r.decoder.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		switch key {
		case "threadContainers":
			return r.each('[', r.jcmdObject)
		case "threads":
			return r.each('[', r.jcmdThread)
		}
		var value scalar
		err = value.UnmarshalJSONFrom(r.decoder)
		switch key {
		case "processId":
			r.dump.PID, _ = strconv.Atoi(string(value))
		case "time":
			r.dump.Time = rfc3339(string(value))
		case "runtimeVersion":
			r.dump.Version = string(value)
		}
		return err
	})
}

func (r *jsonReader) jcmdThread() error {
	var in struct {
		ID          scalar   `json:"tid"`
		Name        string   `json:"name"`
		State       string   `json:"state"`
		Virtual     bool     `json:"virtual"`
		Stack       []string `json:"stack"`
		BlockedOn   string   `json:"blockedOn"`
		WaitingOn   string   `json:"waitingOn"`
		ParkBlocker struct {
			Object string `json:"object"`
			Owner  scalar `json:"owner"`
		} `json:"parkBlocker"`
		MonitorsOwned []struct {
			Locks []string `json:"locks"`
		} `json:"monitorsOwned"`
	}
	err := json.UnmarshalDecode(r.decoder, &in)
	if in.ID == "" && in.Name == "" {
		return err
	}
	t := &thread{Walk: native.Walk{Thread: in.Name, ID: string(in.ID), State: in.State, Virtual: in.Virtual}, ownerID: string(in.ParkBlocker.Owner)}
	t.Frames = make([]native.Frame, 0, len(in.Stack))
	for _, text := range in.Stack {
		if f, ok := r.parser.Parse(text); ok {
			t.Frames = assemble.AppendFrame(t.Frames, f)
			// Before JDK 25 only the stack shows that a thread is virtual.
			t.Virtual = t.Virtual || f.Function == "java.lang.VirtualThread.run"
		} else if text != "" {
			t.Reason = fmt.Sprintf("the frame %.200q could not be read", text)
		}
	}
	if in.ParkBlocker.Object != "" {
		t.await(in.ParkBlocker.Object, waitPark)
	} else {
		t.await(cmp.Or(in.BlockedOn, in.WaitingOn), waitUnspecified)
	}
	for _, owned := range in.MonitorsOwned {
		for _, monitor := range owned.Locks {
			t.monitors = append(t.monitors, parseLock(monitor).key())
		}
	}
	r.threads = append(r.threads, t)
	return err
}

// actuatorStart returns the text of an array from the first thread's brace to the
// end of the current line. In an indented document that brace is some lines above.
func actuatorStart(in *text.Lines) (string, bool) {
	line := in.Text()
	if before, _, _ := cutKey(line, actuatorKey); strings.Contains(before, "{") {
		at := strings.LastIndex(before, `{"`)
		if at < 0 {
			at = strings.LastIndexByte(before, '{')
		}
		return "[" + line[at:], true
	}
	const reach = 50
	lines := []string{line}
	for n := 1; n <= reach; n++ {
		above, ok := in.Before(n)
		above = strings.TrimSpace(above)
		if !ok {
			break
		}
		if strings.HasSuffix(above, "{") {
			in.ClaimBefore(n)
			slices.Reverse(lines)
			return "[{" + strings.Join(lines, ""), true
		}
		if strings.HasPrefix(above, `"`) {
			lines = append(lines, above)
		}
	}
	return "", false
}

type actuatorLock struct {
	Class string `json:"className"`
	Hash  int64  `json:"identityHashCode"`
}

func (l actuatorLock) key() string {
	return lock{l.Class, strconv.FormatUint(uint64(uint32(l.Hash)), 16)}.key()
}

type actuatorFrame struct {
	Module string `json:"moduleName"`
	Class  string `json:"className"`
	Method string `json:"methodName"`
	File   string `json:"fileName"`
	Line   int    `json:"lineNumber"`
	Native bool   `json:"nativeMethod"`
}

func (r *jsonReader) actuatorThreads() error { return r.each('[', r.actuatorThread) }

// actuatorThread reads the JSON form of a ThreadInfo.
func (r *jsonReader) actuatorThread() error {
	var in struct {
		ID            scalar          `json:"threadId"`
		Name          string          `json:"threadName"`
		State         string          `json:"threadState"`
		Lock          string          `json:"lockName"`
		OwnerID       scalar          `json:"lockOwnerId"`
		OwnerName     string          `json:"lockOwnerName"`
		Stack         []actuatorFrame `json:"stackTrace"`
		Monitors      []actuatorLock  `json:"lockedMonitors"`
		Synchronizers []actuatorLock  `json:"lockedSynchronizers"`
	}
	err := json.UnmarshalDecode(r.decoder, &in)
	if in.ID == "" || in.Stack == nil {
		return err
	}
	t := &thread{Walk: native.Walk{Thread: in.Name, ID: string(in.ID), State: in.State}, ownerID: string(in.OwnerID), ownerName: in.OwnerName}
	for _, element := range in.Stack {
		if element.Class == "" || element.Method == "" {
			continue
		}
		f := jvm.Frame(element.Class, element.Method)
		f.Module, f.File, f.Line = element.Module, element.File, max(element.Line, 0)
		if element.Native {
			f.Type = native.FrameTransitionToUnmanaged
		}
		t.Frames = assemble.AppendFrame(t.Frames, f)
	}
	t.await(in.Lock, waitUnspecified)
	for _, l := range in.Monitors {
		t.monitors = append(t.monitors, l.key())
	}
	for _, l := range in.Synchronizers {
		t.synchronizers = append(t.synchronizers, l.key())
	}
	r.threads = append(r.threads, t)
	return err
}
