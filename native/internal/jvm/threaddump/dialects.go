package threaddump

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/text"
)

// The words of the servers and tools that print threads in a form of their own.
const (
	hadoopBanner    = "Process Thread Dump: "
	coroutineBanner = "Coroutines dump "
	igniteHeader    = `Thread [name="`
	jconsoleName    = "Name: "
	jconsoleCounts  = "Total blocked: "
	coroutineState  = ", state: "
)

// parseIgniteHeader reads `Thread [name="main", id=1, state=WAITING, blockCnt=0, waitCnt=1]`.
func parseIgniteHeader(line string) (*thread, bool) {
	rest, isHeader := strings.CutPrefix(line, igniteHeader)
	name, rest, _ := strings.Cut(rest, `", id=`)
	id, rest, _ := strings.Cut(rest, ", state=")
	state, _, _ := strings.Cut(rest, ",")
	if !isHeader || !isState(state) {
		return nil, false
	}
	return &thread{Walk: native.Walk{Thread: name, ID: id, State: state}, style: styleThreadInfo}, true
}

// parseHadoopHeader reads "Thread 12 (main):", which only the banner above tells from prose.
func parseHadoopHeader(line string) (*thread, bool) {
	rest, opens := strings.CutPrefix(line, "Thread ")
	rest, closes := strings.CutSuffix(rest, "):")
	id, name, _ := strings.Cut(rest, " (")
	if !opens || !closes || !text.StartsWithDigit(id) {
		return nil, false
	}
	return &thread{Walk: native.Walk{Thread: name, ID: id}, style: styleHadoop}, true
}

var coroutineStates = map[string]string{"SUSPENDED": assemble.StateWaiting, "RUNNING": assemble.StateRunnable, "CREATED": "NEW"}

// parseCoroutineHeader reads `Coroutine "load#2":DeferredCoroutine{Active}@5e2d, state: SUSPENDED`.
// IntelliJ starts the line with a dash, and counts equal coroutines as in "-[x3 of]".
func parseCoroutineHeader(line string) (*thread, bool) {
	if !strings.HasPrefix(line, "Coroutine ") && !strings.HasPrefix(line, "-") {
		return nil, false
	}
	job, rest, _ := strings.Cut(line, coroutineState)
	state := coroutineStates[text.FirstWord(rest)]
	if state == "" || !strings.Contains(job, "}") {
		return nil, false
	}
	name, isNamed := quoted(job)
	if !isNamed {
		name, _, _ = strings.Cut(job[strings.LastIndexByte(job, ' ')+1:], "{")
	}
	_, id, _ := strings.Cut(job, "}@")
	return &thread{Walk: native.Walk{Thread: name, ID: id, State: state, Virtual: true}, style: styleCoroutine}, true
}

// dialectLine reads what those forms say of a thread below its header.
func (t *thread) dialectLine(line string) bool {
	word, rest, _ := strings.Cut(line, " ")
	switch {
	case word == "on" && strings.Contains(text.FirstWord(rest), "@"):
		// IntelliJ's freeze reports move ThreadInfo's "on a.B@1f owned by …" to a line of its own.
		t.await(rest, waitUnspecified)
	case strings.HasPrefix(line, "owned by "):
		t.setOwner(line[len("owned by "):])
	case strings.HasPrefix(line, "waiting for ") && strings.Contains(line, " to release lock on "):
		// IntelliJ's debugger.
		owner, object, _ := strings.Cut(line[len("waiting for "):], " to release lock on ")
		t.await(object, waitEnter)
		t.ownerName = strings.Clone(owner)
	case word == "blocks" && strings.Contains(rest, "@"):
	case strings.HasPrefix(line, "Lock [object="):
		object, owner, _ := strings.Cut(line[len("Lock [object="):], ", ownerName=")
		t.await(object, waitUnspecified)
		if name, id, _ := strings.Cut(strings.TrimSuffix(owner, "]"), ", ownerId="); id != "-1" {
			t.ownerName, t.ownerID = strings.Clone(name), strings.Clone(id)
		}
	case t.style == styleCoroutine:
		return strings.Contains(line, "(Coroutine ")
	case t.style == styleJConsole && word == "State:":
		t.readThreadInfoState(strings.Clone(rest))
		t.style = styleJConsole
	case t.style == styleJConsole:
		return strings.HasPrefix(line, jconsoleCounts) || line == "Stack trace:"
	case t.style == styleHadoop:
		return t.hadoopLine(line)
	default:
		return false
	}
	return true
}

func (t *thread) hadoopLine(line string) bool {
	word, rest, _ := strings.Cut(line, " ")
	preposition, object, _ := strings.Cut(rest, " ")
	switch {
	case word == "State:" && isState(rest):
		t.State = strings.Clone(rest)
	case word != "Blocked" && word != "Waiting" && word != "Waited":
		return word == "Stack:"
	case preposition == "on":
		t.await(object, waitUnspecified)
	case preposition == "by":
		id, name, _ := strings.Cut(strings.TrimSuffix(object, ")"), " (")
		t.ownerID, t.ownerName = strings.Clone(id), strings.Clone(name)
	default:
		return preposition == "count:" || preposition == "time:"
	}
	return true
}
