package death

import (
	"strings"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/jvm"
	"github.com/triage/triage/native/internal/text"
)

// runnerReach is how far from its notice a runner prints the rest: Gradle puts 20 lines of the daemon's log between.
const runnerReach = 40

// below returns the next line if it starts with one of the prefixes. It claims it, unless it heads a trace.
func (r *reader) below(prefixes ...string) (string, bool) {
	if !r.in.Next() {
		return "", false
	}
	line := strings.TrimSpace(r.in.Text())
	if line == "" || !hasAnyPrefix(line, prefixes...) || r.isNotice(line) {
		r.in.Back()
		return "", false
	}
	if !r.in.Foreign() {
		r.in.Claim()
	}
	return line, true
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

var heapDumpCause = line(`^` + outOfMemory)

// heapDump tells -XX:+HeapDumpOnOutOfMemoryError, which names the error first, from a dump on request.
func (r *reader) heapDump() bool {
	for n, line := range r.in.Above(1) {
		if groups := heapDumpCause().FindStringSubmatch(line); groups != nil {
			r.in.ClaimBefore(n)
			r.dump.Message, r.cause, r.outlived = line, groups[1], true
			return true
		}
	}
	return false
}

// failedCommit reads what goes to standard error before the report of insufficient memory, which may be elsewhere.
func (r *reader) failedCommit() bool {
	r.outlived = true
	return true
}

// failedHandler reads a thread's death that could not be printed, most often for lack of memory.
func (r *reader) failedHandler() bool {
	d, w := r.dump, &r.dump.Walks[0]
	_, thread, _ := strings.Cut(strings.TrimSuffix(d.Message, `"`), `"`)
	w.Thread, w.Exception.Type = strings.Clone(thread), strings.Clone(r.match.group("type"))
	d.Symptom, r.outlived = native.SymptomUnhandled, true
	if strings.HasSuffix(w.Exception.Type, "OutOfMemoryError") {
		d.Event = native.EventOOM
	}
	return true
}

// framesBelow reads the Java stack that HotSpot prints under a fatal JNI error.
func (r *reader) framesBelow() bool {
	w := &r.dump.Walks[0]
	for len(w.Frames) < assemble.MaxFrames {
		line, ok := r.below("at ", "- ")
		if !ok {
			break
		}
		if call, isCall := strings.CutPrefix(line, "at "); isCall {
			if frame, ok := jvm.ParseFrame(call); ok {
				w.Frames = append(w.Frames, frame)
			}
		}
	}
	return true
}

func (r *reader) addReason(reason string) {
	r.dump.Message += ": " + reason
	r.cause += ": " + reason
}

func (r *reader) reasonBelow() bool {
	if reason, ok := r.below(""); ok {
		r.addReason(reason)
	}
	return true
}

// reasonAbove takes the VM's complaint, which the launcher's words follow.
func (r *reader) reasonAbove() bool {
	for n, line := range r.in.Above(1) {
		if hasAnyPrefix(line, "JVM", "Unrecognized ", "Invalid ", "Improperly ", "Missing ", "Conflicting ", "Error", "The ", "Too ", "Did you mean") ||
			strings.Contains(line, "outside the allowed range") {
			r.in.ClaimBefore(n)
			r.dump.Message, r.cause = strings.TrimSuffix(r.dump.Message, "."), strings.TrimSuffix(r.cause, ".")
			r.addReason(line)
		}
	}
	return true
}

func (r *reader) causeBelow() bool {
	if line, ok := r.below("Caused by: ", "java.lang."); ok {
		r.dump.Message += ": " + strings.TrimPrefix(line, "Caused by: ")
	}
	return true
}

func (r *reader) whatBelow() bool {
	if line, ok := r.below("what():"); ok {
		r.dump.Message += ": " + strings.TrimSpace(line[len("what():"):])
	}
	return true
}

// descriptionBelow reads the first sentence of Spring Boot's analysis, under the stars that close its banner.
func (r *reader) descriptionBelow() bool {
	const reach = 8
	if !strings.HasSuffix(r.in.Below(), "*****") {
		return false
	}
	// A test's VM goes on to the next test, and a later death is another failure.
	r.outlived = true
	isDescribing := false
	for _, line := range r.in.Ahead(reach) {
		line = strings.TrimSpace(line)
		if !isDescribing || line == "" {
			isDescribing = isDescribing || line == "Description:"
			continue
		}
		// After a colon comes what tells this failure from others, such as the property that is wrong.
		reason, goesOn := strings.CutSuffix(line, ":")
		r.addReason(reason)
		if !goesOn {
			break
		}
	}
	return true
}

// surefire reads the fork's exit status, and the first of the test classes that it was running.
func (r *reader) surefire() bool {
	r.dump.Message = r.dump.Message[strings.Index(r.dump.Message, r.cause):]
	// Maven's level starts each line, but the first may have had more before the notice.
	for inTests := false; r.in.Next(); {
		line := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(r.in.Text()), "[ERROR]"))
		switch status, isStatus := strings.CutPrefix(line, "Process Exit Code: "); {
		case isStatus:
			r.status, r.dump.Signal = status, signalOfStatus(status)
		case line == "Crashed tests:":
			inTests = true
		case inTests && line != "" && !strings.Contains(line, " "):
			if r.subject == "" {
				r.subject = line
			}
		case !hasAnyPrefix(line, "Command was ", "Error occurred in starting fork"):
			r.in.Back()
			return true
		}
		r.in.Claim()
	}
	return true
}

func (r *reader) gradleTask() bool {
	for _, line := range r.in.Above(gap) {
		if _, task, ok := strings.Cut(line, "Execution failed for task '"); ok {
			r.subject, _, _ = strings.Cut(task, "'")
		}
	}
	return true
}

func (r *reader) gradleDaemon() bool {
	for _, line := range r.in.Above(runnerReach) {
		if _, pid, ok := strings.Cut(line, "Daemon pid: "); ok && r.dump.PID == 0 {
			r.dump.PID = text.LeadingNumber(pid)
		}
		if _, path, ok := strings.Cut(line, "JVM crash log found: "); ok && r.dump.Files == nil {
			r.dump.Files = []string{strings.Clone(strings.TrimPrefix(path, "file://"))}
		}
	}
	return true
}

// vstest finds the test that --blame names.
func (r *reader) vstest() bool {
	// What follows the colon is the start of all that the host wrote to standard error.
	r.cause, _, _ = strings.Cut(r.cause, ":")
	named := false
	for n, line := range r.in.Ahead(runnerReach) {
		line = strings.TrimSpace(line)
		if named || n > 0 && r.isNotice(line) {
			if named {
				r.subject, _, _ = strings.Cut(line, "(")
			}
			break
		}
		named = strings.HasSuffix(line, "running when the crash occurred:")
	}
	return true
}

// commandAbove is for dash, which names only the signal. A script that is traced, as a CI system's are, has printed the command.
func (r *reader) commandAbove() bool {
	const reach = 400
	if r.subject != "" {
		return true
	}
	for _, line := range r.in.Above(reach) {
		if hasAnyPrefix(line, "+ ", "$ ") {
			r.subject = program(line[len("+ "):])
			break
		}
	}
	return true
}
