// Package threaddump reads Java thread dumps: those of jstack and jcmd on either
// VM, of tools and servers that ask JMX for the threads, and Kotlin's coroutine dumps.
//
// The text forms differ in how they introduce a thread (header.go, dialects.go) and
// word its locks (locks.go), so one reader, text.go, serves them all. summary.go reads
// HotSpot's report of deadlocks, and json.go the JSON forms.
package threaddump

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/triage/triage/native"
	"github.com/triage/triage/native/internal/assemble"
	"github.com/triage/triage/native/internal/openj9"
	"github.com/triage/triage/native/internal/platform"
	"github.com/triage/triage/native/internal/text"
)

const (
	hotSpotBanner = "Full thread dump"
	openJ9Banner  = "Virtual machine: "
	stateLabel    = "java.lang.Thread.State: "
	summaryBanner = "Found one Java-level deadlock"
)

// Formats returns the readers of thread dumps in JSON and in text.
func Formats() []text.Format {
	return []text.Format{
		{Name: native.FormatJstack, Anchors: []string{jcmdKey, actuatorKey}, Begins: beginsJSON, Read: readJSON, JSON: true},
		{
			Name: native.FormatJstack,
			Anchors: []string{
				hotSpotBanner, " JVM information:", stateLabel, summaryBanner,
				"prio=", `" Id=`, `" id=`, `" - Thread t@`, hadoopBanner, igniteHeader, jconsoleCounts,
				coroutineBanner, ", state: SUSPENDED", ", state: RUNNING", ", state: CREATED",
				// jcmd's plain form has no banner, and before JDK 25 no state either.
				`#1 "`, `#2 "`, `#3 "`, `"Reference Handler"`, `" virtual`, `" RUNNABLE`, `" BLOCKED`, `" WAITING`, `" TIMED_WAITING`,
			},
			Begins: beginsText,
			Read:   readText,
		},
	}
}

func beginsText(line string) int {
	if at := bannerStart(line); at >= 0 {
		return at
	}
	if at := headerStart(line); at >= 0 {
		return at
	}
	if at := strings.Index(line, summaryBanner); at >= 0 {
		return at
	}
	if at := strings.Index(line, jconsoleCounts); at >= 0 && strings.Contains(line, "Total waited: ") {
		return at
	}
	return strings.Index(line, stateLabel)
}

// bannerStart finds the line that opens a whole dump. IBM's javacores have one much like it.
func bannerStart(line string) int {
	if before, after, found := strings.Cut(line, hotSpotBanner); found {
		inJavacore := strings.Contains(before, "2XMFULLTHDDUMP") || strings.HasPrefix(after, " Classic VM") || strings.HasPrefix(after, " J9 VM")
		_, version, _ := strings.Cut(after, " VM ")
		namesVM := strings.Contains(after, "VM") && strings.Contains(after, " (") || text.StartsWithDigit(version)
		if !inJavacore && (strings.TrimSpace(after) == ":" || namesVM) {
			return len(before)
		}
	}
	if at := strings.Index(line, hadoopBanner); at >= 0 {
		return at
	}
	if before, date, _ := strings.Cut(line, coroutineBanner); text.StartsWithDigit(date) {
		return len(before)
	}
	if strings.HasSuffix(strings.TrimSpace(line), " JVM information:") {
		return strings.Index(line, openJ9Banner)
	}
	return -1
}

func newDump() *native.Dump {
	return &native.Dump{Runtime: native.RuntimeJVM, Event: native.EventSnapshot}
}

// readBanner reads "Full thread dump OpenJDK 64-Bit Server VM (21.0.5+11-LTS mixed mode):"
// or "Virtual machine: 20693 JVM information:".
func readBanner(d *native.Dump, line string) {
	if rest, ok := strings.CutPrefix(line, openJ9Banner); ok {
		d.Runtime = native.RuntimeOpenJ9
		d.PID, _ = strconv.Atoi(text.FirstWord(rest))
		return
	}
	if date, ok := strings.CutPrefix(line, coroutineBanner); ok {
		d.Time = rfc3339(strings.ReplaceAll(date, "/", "-"))
		return
	}
	vm, isHotSpots := strings.CutPrefix(line, hotSpotBanner)
	name, facts, found := strings.Cut(vm, " (")
	if !found {
		// Tools that ask JMX print the VM's name and version bare.
		name, facts, found = strings.Cut(vm, " VM ")
		name += " VM"
	}
	if !found || !isHotSpots {
		return
	}
	if strings.HasPrefix(name, " [") {
		// HP-UX puts a date first, and then all of the VM's description in brackets.
		name, facts, _ = strings.Cut(facts, " VM ")
	}
	assemble.Attr(d, "vm", name)
	if strings.Contains(name, "J9") {
		d.Runtime = native.RuntimeOpenJ9
		return
	}
	d.Runtime, d.Version = native.RuntimeHotSpot, javaVersion(strings.TrimRight(text.FirstWord(facts), ",):"))
}

// javaVersion returns the release for HotSpot's own version. They are equal but
// from Java 6 to 8, and of those only 8's ("25.144-b01") can be told from it.
func javaVersion(vm string) string {
	numbers, _, _ := strings.Cut(vm, "-b")
	major, update, _ := strings.Cut(numbers, ".")
	switch {
	case !text.StartsWithDigit(vm):
	case numbers == vm, major == "1", update == "", strings.ContainsAny(update, ".+"):
		return strings.Clone(vm)
	case major == "25":
		return "1.8.0_" + update
	}
	return ""
}

// readPreamble reads what the tools print above a dump: jcmd the process id,
// then the time, and in its plain form the release.
func readPreamble(d *native.Dump, in *text.Lines) {
	version := ""
	for n, line := range in.Above(preambleReach) {
		if d.Time != "" {
			pid, err := strconv.ParseUint(strings.TrimSuffix(line, ":"), 10, 31)
			if err == nil && (version != "" || strings.HasSuffix(line, ":")) {
				d.PID = int(pid)
				in.ClaimBefore(n)
				return
			}
		} else if moment := rfc3339(line); moment != "" {
			d.Time, d.Version = moment, cmp.Or(d.Version, strings.Clone(version))
			in.ClaimBefore(n)
		} else if text.StartsWithDigit(line) && !strings.Contains(line, " ") {
			version = line
		}
	}
}

// preambleReach is how many lines above a dump a tool's preamble can span.
const preambleReach = 10

// readOpenJ9Version reads a line of the version text that opens OpenJ9's dumps.
func readOpenJ9Version(d *native.Dump, line string) bool {
	switch text.FirstWord(line) {
	case "JRE":
		d.OS, d.Arch = platform.OS(line), platform.Arch(line)
		openj9.SetVersion(d, line)
	case "JCL":
		_, version, _ := strings.Cut(line, "based on jdk-")
		openj9.SetVersion(d, version)
	case "OpenJ9", "OMR":
		d.Runtime = native.RuntimeOpenJ9
	default:
		return false
	}
	return true
}

// rfc3339 returns a time as the model writes it, or "" if s is none.
func rfc3339(s string) string {
	s = strings.Replace(s, " ", "T", 1)
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05"} {
		if _, err := time.Parse(layout, s); err == nil {
			return strings.Clone(s)
		}
	}
	return ""
}
