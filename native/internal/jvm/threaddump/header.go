package threaddump

import (
	"strconv"
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/text"
)

// A style is a family of tools that print a thread alike.
type style uint8

const (
	// styleVM is HotSpot's own: "main" #1 prio=5 tid=0x7f00 nid=0x1b runnable
	styleVM style = iota + 1
	// styleVisualVM is also Spring's: "main" - Thread t@1
	styleVisualVM
	// styleThreadInfo is also OpenJ9's jstack: "main" prio=5 Id=1 BLOCKED on a.B@1f owned by "other" Id=2
	styleThreadInfo
	// styleJcmd is Thread.dump_to_file: #1 "main" virtual WAITING 2026-01-01T00:00:00Z
	styleJcmd
	// styleHadoop is also HBase's: Thread 1 (main):
	styleHadoop
	// styleJConsole has a line for each fact: Name: main
	styleJConsole
	// styleCoroutine is Kotlin's: Coroutine "load#2":DeferredCoroutine{Active}@5e2d, state: SUSPENDED
	styleCoroutine
)

func isState(word string) bool {
	switch word {
	case assemble.StateRunnable, assemble.StateBlocked, assemble.StateWaiting, assemble.StateTimedWaiting, "NEW", "TERMINATED":
		return true
	}
	return false
}

// headerStart finds a thread's header behind a log's prefix.
func headerStart(line string) int {
	for _, opening := range [...]string{igniteHeader, "Coroutine ", `- "`} {
		if at := strings.Index(line, opening); at >= 0 {
			if _, ok := parseHeader(strings.TrimSpace(line[at:])); ok {
				return at
			}
		}
	}
	quote := strings.IndexByte(line, '"')
	if quote < 0 || len(line)-quote > maxHeader {
		return -1
	}
	if hash := strings.LastIndexByte(line[:quote], '#'); hash >= 0 {
		if _, ok := parseJcmdHeader(strings.TrimSpace(line[hash:])); ok {
			return hash
		}
	}
	if _, ok := parseHeader(strings.TrimSpace(line[quote:])); ok {
		return quote
	}
	return -1
}

// maxHeader is the length of the longest line that can introduce a thread.
// Servers put whole requests and queries in a thread's name.
const maxHeader = 64 << 10

// parseHeader reads the line that introduces a thread. The result shares its memory.
func parseHeader(line string) (*thread, bool) {
	if !strings.HasPrefix(line, `"`) {
		if t, ok := parseIgniteHeader(line); ok {
			return t, true
		}
		if t, ok := parseCoroutineHeader(line); ok {
			return t, true
		}
		return parseJcmdHeader(line)
	}
	// A name can hold quotes, and an owner's name can follow: it ends at the first quote that facts follow.
	for end := 1; ; end++ {
		next := strings.Index(line[end:], `" `)
		if next < 0 {
			return nil, false
		}
		end += next
		facts := strings.TrimLeft(line[end+1:], " \t")
		if !startsFacts(facts) {
			continue
		}
		t := &thread{Walk: native.Walk{Thread: line[1:end]}}
		t.readFacts(facts)
		return t, t.style != 0
	}
}

func startsFacts(s string) bool {
	if strings.HasPrefix(s, "#") {
		s = strings.TrimLeft(s, "#0123456789[] ")
	}
	for _, prefix := range [...]string{"daemon ", "prio=", "os_prio=", "cpu=", "tid=", "Id=", "id=", "- Thread t@"} {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// readFacts reads what follows the name, and sets the style if it is a header after all.
func (t *thread) readFacts(facts string) {
	if id, ok := strings.CutPrefix(facts, "- Thread t@"); ok {
		t.ID, t.style = text.FirstWord(id), styleVisualVM
		return
	}
	for rest := facts; rest != ""; {
		var word string
		word, rest, _ = strings.Cut(rest, " ")
		switch key, value, _ := strings.Cut(word, "="); {
		case key == "Id", key == "id" && t.style == 0:
			t.ID = value
			t.readThreadInfoState(rest)
			return
		case key == "tid":
			t.style = styleVM
			// Tools that only imitate the VM give every thread the address 0.
			if t.ID == "" && value != "0x0" {
				t.ID = value
			}
		case key == "nid":
			t.OSID = osThreadID(value, strings.HasPrefix(rest, "lwp_id="))
		case key == "lwp_id":
			t.OSID, _ = strconv.Atoi(value)
		case key == "cpu":
			t.CPUMillis = milliseconds(value)
		case strings.HasPrefix(word, "#") && t.ID == "":
			t.ID = word[1:]
		case strings.HasPrefix(word, "[") && t.style == 0:
			t.OSID, _ = strconv.Atoi(strings.Trim(word, "[]"))
		}
	}
	t.State = stateOfStatus(facts)
}

// osThreadID reads a nid, which is hex with "0x" or else decimal. On HP-UX it is not the system's number.
func osThreadID(s string, superseded bool) int {
	n, err := strconv.ParseInt(s, 0, 64)
	if err != nil || superseded {
		return 0
	}
	return int(n)
}

// milliseconds reads "12.34ms", which follows the process's locale.
func milliseconds(s string) float64 {
	s = strings.Replace(strings.TrimSuffix(s, "ms"), ",", ".", 1)
	ms, err := strconv.ParseFloat(s, 64)
	if err != nil || !text.StartsWithDigit(s) {
		return 0
	}
	return ms
}

// stateOfStatus serves the threads that have no line of state: the VM's own, and all before Java 6.
func stateOfStatus(facts string) string {
	switch {
	case strings.Contains(facts, " runnable"):
		return assemble.StateRunnable
	case strings.Contains(facts, " waiting for monitor entry"), strings.HasSuffix(facts, " Blocked"):
		return assemble.StateBlocked
	case strings.Contains(facts, " waiting on "), strings.Contains(facts, " in Object.wait"):
		return assemble.StateWaiting
	case strings.Contains(facts, " sleeping"):
		return assemble.StateTimedWaiting
	}
	return ""
}

// readThreadInfoState reads `BLOCKED on a.B@1f owned by "other" Id=2`. Jenkins
// puts "Group=main" before the state, Jetty and others "in", and Dropwizard "state=".
func (t *thread) readThreadInfoState(s string) {
	s = strings.TrimPrefix(s, "state=")
	if !strings.HasPrefix(s, "Group=") && !strings.HasPrefix(s, "in ") && !isState(text.FirstWord(s)) {
		return
	}
	for s != "" && t.State == "" {
		var word string
		word, s, _ = strings.Cut(s, " ")
		if isState(word) {
			t.State, t.style = word, styleThreadInfo
		}
	}
	if lock, ok := strings.CutPrefix(s, "on "); ok {
		t.await(strings.TrimPrefix(lock, "lock="), waitUnspecified)
	}
}

func parseJcmdHeader(line string) (*thread, bool) {
	number, rest, _ := strings.Cut(line, ` "`)
	id, ok := strings.CutPrefix(number, "#")
	end := strings.LastIndexByte(rest, '"')
	if !ok || end < 0 || id == "" || strings.Trim(id, "0123456789") != "" {
		return nil, false
	}
	t := &thread{Walk: native.Walk{Thread: rest[:end], ID: id}, style: styleJcmd}
	for word := range strings.FieldsSeq(rest[end+1:]) {
		switch {
		case word == "virtual":
			t.Virtual = true
		case isState(word):
			t.State = word
		case !text.StartsWithDigit(word):
			return nil, false
		}
	}
	return t, true
}

// quoted returns what is between the first quote of s and its last.
func quoted(s string) (string, bool) {
	open, end := strings.IndexByte(s, '"'), strings.LastIndexByte(s, '"')
	if open == end {
		return "", false
	}
	return s[open+1 : end], true
}
