package death

import (
	"regexp"
	"sync"

	"github.com/triage/triage/native"
)

// A notice is one wording of a death.
type notice struct {
	// anchors are literals of which a line with the notice has one. Some are cut short
	// to leave out letters that everyday words share, which would slow the search of every log.
	anchors []string
	// pattern matches from where the notice starts to the end of its line. These groups are read:
	// cause (the steady words; by default, all), signal, its number, code, pid, command and type.
	pattern func() *regexp.Regexp
	kind
	// bare marks everyday words, which count only on a line that no logger wrote.
	bare bool
	// closes marks words that can end a longer notice of the same kind, and then add nothing.
	closes bool
	// crashOnly passes over an exit status that stands for no signal.
	crashOnly bool
	// around reads the lines above and below, and reports whether this is a death after all.
	around func(*reader) bool
}

// A kind is who speaks, and of what.
type kind struct {
	witness string
	runtime native.Runtime
	event   native.Event
	// signal is the one by which the speaker goes on to end the process.
	signal  string
	atStart bool
}

var (
	jvmMemory      = kind{witness: "runtime", runtime: native.RuntimeHotSpot, event: native.EventOOM}
	jvmMemoryAbort = kind{witness: "runtime", runtime: native.RuntimeHotSpot, event: native.EventOOM, signal: "SIGABRT"}
	jvmThread      = kind{witness: "runtime", runtime: native.RuntimeHotSpot, event: native.EventException}
	jvmStart       = kind{witness: "runtime", runtime: native.RuntimeJVM, event: native.EventCrash, atStart: true}
	jvmAbort       = kind{witness: "runtime", runtime: native.RuntimeJVM, event: native.EventCrash, signal: "SIGABRT"}
	dotnetMemory   = kind{witness: "runtime", runtime: native.RuntimeDotnet, event: native.EventOOM, signal: "SIGABRT"}
	dotnetStart    = kind{witness: "runtime", runtime: native.RuntimeDotnet, event: native.EventCrash, atStart: true}
	dotnetAbort    = kind{witness: "runtime", runtime: native.RuntimeDotnet, event: native.EventCrash, signal: "SIGABRT"}
	libcAbort      = kind{witness: "libc", event: native.EventCrash, signal: "SIGABRT"}
	libcAssert     = kind{witness: "libc", event: native.EventAssertion, signal: "SIGABRT"}
	loader         = kind{witness: "libc", event: native.EventCrash}
	shell          = kind{witness: "shell", event: native.EventCrash}
	jvmRunner      = kind{witness: "runner", runtime: native.RuntimeJVM, event: native.EventCrash}
	dotnetRunner   = kind{witness: "runner", runtime: native.RuntimeDotnet, event: native.EventCrash}
	build          = kind{witness: "build", event: native.EventCrash}
	job            = kind{witness: "job", event: native.EventCrash}
	system         = kind{witness: "system", event: native.EventCrash}
	systemKill     = kind{witness: "system", event: native.EventCrash, signal: "SIGKILL"}
)

// line compiles a pattern when it is first needed, as most runs meet no notice.
func line(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:` + pattern + `)$`) })
}

func anyOf(anchors ...string) []string { return anchors }

const (
	// outOfMemory leaves the sizes of a direct buffer out of the cause.
	outOfMemory = `(?P<cause>java\.lang\.OutOfMemoryError: [A-Za-z][\w \-]*)(?:[:(].*)?`

	// heapCheck is what glibc's allocator says, in its own few words, so that a sentence that goes on from them is none.
	heapCheck = `(?P<cause>(?:\w+\(\):|double free or corruption|corrupted (?:size|double-linked)|invalid fastbin)` +
		`(?: (?:invalid|corrupted|corruption|unaligned|mismatching|memory|pointer|size|next|old|top|chunks?|detected|in|tcache|double|free|too|many|` +
		`linked|list|unsorted|smallbin|largebin|fastbins?|entry|vs\.|prev_size|next->prev_\w+|while|consolidating|\d|\(!?\w+\)|\(not small\)))+)`

	// signalWords is strsignal's, on Linux, macOS and AIX. SIGTERM and SIGINT are requests, not crashes.
	signalWords = `(?P<signal>Segmentation fault|Memory fault|Aborted|Abort trap|IOT/Abort trap|Bus error|Illegal instruction|` +
		`Floating point exception|Trace/(?:breakpoint|BPT) trap|Bad system call|Killed)`
	signalNumber = `(?:: \d+)?`
	coreDumped   = ` ?\(core ?dump(?:ed)?\)`
	zshWords     = `(?P<signal>segmentation fault|abort|IOT instruction|bus error|illegal hardware instruction|floating point exception|trace trap|killed)`
)

var signalAnchors = anyOf("Segmentation fault", "Memory fault", "Aborted", "Abort trap", "Bus error", "Illegal instruction",
	"Floating point exception", "Trace/", "Bad system call", "Killed")

// notices is in the order of trying.
var notices = [...]notice{
	// HotSpot, OpenJ9 and their launcher.
	{kind: jvmMemory, anchors: anyOf("due to java.lang.OutOfM"), pattern: line(`Terminating due to ` + outOfMemory), closes: true},
	{kind: jvmMemoryAbort, anchors: anyOf("due to java.lang.OutOfM"), pattern: line(`Aborting due to ` + outOfMemory), closes: true},
	{kind: jvmMemory, anchors: anyOf("Dumping heap to "), pattern: line(`Dumping heap to .*?(?:java_pid(?P<pid>\d+)\S*)? \.\.\.`), around: (*reader).heapDump},
	{kind: jvmMemory, anchors: anyOf("os::commit_memory"), around: (*reader).failedCommit,
		pattern: line(`(?:(?:OpenJDK|Java HotSpot\(TM\)) .*VM warning: )?INFO: (?P<cause>os::commit_memory)\(.*\) failed; error='.*' \((?:DOS error/)?errno=\d+\)`)},
	{kind: jvmThread, anchors: anyOf("the UncaughtExceptionHandler"),
		pattern: line(`Exception: (?P<cause>(?P<type>\S+) thrown from the UncaughtExceptionHandler) in thread ".*"`), around: (*reader).failedHandler},
	{kind: jvmStart, anchors: anyOf("during initialization of "), pattern: line(`Error occurred during initialization of (?:VM|boot layer)`), around: (*reader).reasonBelow},
	{kind: jvmStart, anchors: anyOf("JVMJ9VM015W"), pattern: line(`JVMJ9VM015W Initialization error for library \w+\(-?\d+\).*`), around: (*reader).reasonAbove},
	{kind: jvmStart, anchors: anyOf("create the Java Virtual", "create the Java virtual"),
		pattern: line(`(?:Did you mean '\S+'\? )?(?:Error: )?Could not create the Java [Vv]irtual [Mm]achine\.`), closes: true, around: (*reader).reasonAbove},
	{kind: jvmStart, anchors: anyOf(" main class ", " jarfile ", "Error: Main method "), around: (*reader).causeBelow,
		pattern: line(`Error: (?:(?:Could not find or load|Unable to initialize|LinkageError occurred while loading) main class \S+(?: in module \S+)?|` +
			`(?:Unable to access|Invalid or corrupt) jarfile .+|` +
			`Main method (?:not found|is not static|must return a value of type void) in class \S+, please(?: define the main method as:)?)`)},
	{kind: jvmStart, anchors: anyOf("no main manifest", "could not open `"), pattern: line("no main manifest attribute, in .+|Error: could not open `.+'")},
	{kind: jvmAbort, anchors: anyOf("FATAL ERROR in native", "JVMJNCK024E", "irrecoverable stack overflow"),
		pattern: line(`FATAL ERROR in native method: .+|JVMJNCK024E JNI error detected\. Aborting\.|An irrecoverable stack overflow has occurred\.`), around: (*reader).framesBelow},

	// Spring Boot prints this in place of the trace, for the failures that it can explain.
	{kind: jvmStart, anchors: anyOf("FAILED TO START"), pattern: line(`APPLICATION FAILED TO START`), around: (*reader).descriptionBelow},

	// .NET and its host.
	{kind: dotnetMemory, anchors: anyOf("Out of memory."), pattern: line(`Out of memory\.`), bare: true},
	{kind: dotnetMemory, anchors: anyOf("due to OutOfMemoryE"), pattern: line(`Process is terminat(?:ed|ing) due to OutOfMemoryException\.`)},
	{kind: dotnetStart, anchors: anyOf("GC heap initialization", "System.Private.CoreLib.dll (error"),
		pattern: line(`(?P<cause>GC heap initialization failed) with error (?P<code>0x\w{8})|(?P<cause>Failed to load System\.Private\.CoreLib\.dll) \(error code (?P<code>0x\w{8})\)`)},
	{kind: dotnetStart, anchors: anyOf("CoreCLR, HRESULT"), pattern: line(`(?P<cause>Failed to (?:create|initialize) CoreCLR), HRESULT: (?P<code>0x\w{8})`), closes: true},
	{kind: dotnetStart, anchors: anyOf("You must install ", "compatible framework version", "hostpolicy.", "hostfxr.", "/fxr]", `\fxr]`, "to execute does not exist", ".deps.json) ", "dependencies manifest at", "application bundle"),
		pattern: line(`You must install (?:or update )?\.NET(?: Desktop Runtime)? to run this application\.|It was not possible to find any compatible framework version|` +
			`(?P<cause>A fatal error (?:was encountered|occurred)\. The (?:library '\S+'|required library \S+|folder)) .+|The application to execute does not exist: .+|` +
			`An assembly specified in the application dependencies manifest \(.+\) (?:was not found|has already been found .*):|` +
			`A fatal error was encountered, missing dependencies manifest at: .+|A fatal error occurred while processing application bundle`)},
	{kind: dotnetAbort, anchors: anyOf("No usable version of", "Exception.ToString() failed", "another fatal error"),
		pattern: line(`No usable version of (?:the )?libssl was found|Cannot print exception string because Exception\.ToString\(\) failed\.|Fatal error while logging another fatal error\.`)},

	// The C and C++ libraries, and the loader.
	{kind: libcAbort, anchors: anyOf("(): invalid ", "(): corrupted ", "(): unaligned ", "(): memory corr", "(): mismatching", "(): too many", "linked list", "double free", "corrupted size", "fastbin entry"),
		pattern: line(heapCheck + "|" + `\*\*\* (?:Error in .*?': |glibc detected \*\*\* (?:\S+: )?)` + heapCheck + `(?:: 0x\w+)? \*\*\*`)},
	{kind: libcAbort, anchors: anyOf("detected ***", "***: terminated"),
		pattern: line(`\*\*\* (?P<cause>[^*]+) \*\*\*: (?:\S+ )?terminated|\*\*\* (?P<cause>%n in writable segment|invalid %N\$ use) detected \*\*\*`)},
	{kind: libcAbort, anchors: anyOf("Fatal glibc error", "glibc detected an", "futex facility"),
		pattern: line(`Fatal glibc error: .+|Fatal error: glibc detected an invalid stdio handle|The futex facility returned an unexpected error code\.`)},
	{kind: libcAbort, anchors: anyOf(") malloc: "),
		pattern: line(`\S+\((?P<pid>\d+),0x\w+\) malloc: (?:\*\*\* error for object 0x\w+: (?P<cause>.+)|(?P<cause>(?:Heap corruption detected|Incorrect checksum for freed object|Double free of object|Corruption of)).*)`)},
	{kind: libcAbort, anchors: anyOf("pure virtual method"), pattern: line(`pure virtual method called`)},
	{kind: libcAbort, anchors: anyOf("terminate called "), closes: true, around: (*reader).whatBelow,
		pattern: line(`terminate called (?:after throwing an instance of '.+'|without an active exception|recursively)`)},
	{kind: libcAbort, anchors: anyOf("libc++abi"), pattern: line(`libc\+\+abi(?:\.dylib)?: (?P<cause>terminating(?: (?:with|due to) uncaught exception of type \S+?)?)(?:: .*)?`)},
	{kind: libcAssert, anchors: anyOf("Assertion `"), pattern: line("(?:\\S+: )?(?P<cause>\\S+:\\d+: (?:.+: )?Assertion `.+' failed)\\.")},
	{kind: libcAssert, anchors: anyOf("Assertion failed: "), pattern: line(`Assertion failed: .+(?: \(\S+: .+: \d+\)|, file .+, line \d+\.?)`)},
	{kind: loader, anchors: anyOf("symbol lookup error", "while loading shared lib"),
		pattern: line(`(?P<command>\S+): (?:symbol lookup error: .+: (?P<cause>undefined symbol: .+)|(?P<cause>error while loading shared libraries: .+))`)},

	// Test runners and build tools.
	{kind: jvmRunner, anchors: anyOf("forked VM terminated"), around: (*reader).surefire,
		pattern: line(`(?:Failed to execute goal .*|ExecutionException )?(?P<cause>The forked VM terminated) without (?:properly saying|saying properly) goodbye\. VM crash or System\.exit called ?\?(?: -> .*)?`)},
	{kind: jvmRunner, anchors: anyOf("in the fork"),
		pattern: line(`Failed to execute goal .*: (?P<cause>There was (?:a timeout(?: or other error)? in the fork|an error in the forked process))(?: -> .*)?`)},
	{kind: jvmRunner, anchors: anyOf("non-zero exit value"), around: (*reader).gradleTask,
		pattern: line(`Process '(?P<cause>Gradle (?:Test Executor|Worker Daemon)) \d+' finished with non-zero exit value (?P<code>-?\d+)(?: \(.*\))?`)},
	{kind: build, anchors: anyOf("non-zero exit value"), crashOnly: true, around: (*reader).gradleTask,
		pattern: line(`Process 'command '(?P<command>.+)'' (?P<cause>finished with non-zero exit value) (?P<code>-?\d+)(?: \(.*\))?`)},
	{kind: jvmRunner, anchors: anyOf("daemon disappeared"), around: (*reader).gradleDaemon,
		pattern: line(`(?P<cause>Gradle build daemon disappeared unexpectedly) \(it may have been killed or may have crashed\)`)},
	{kind: jvmRunner, anchors: anyOf("Forked Java VM exited"), pattern: line(`(?P<cause>Forked Java VM exited abnormally)\.(?: Please note .*)?`)},
	{kind: dotnetRunner, anchors: anyOf("process crash"), around: (*reader).vstest,
		pattern: line(`(?:The active test (?:run|discovery) was aborted\. Reason: )?(?P<cause>Test host process crashed(?: ?: .*)?)`)},
	{kind: dotnetRunner, anchors: anyOf("was aborted. Reason", "test run timeout"), around: (*reader).vstest,
		pattern: line(`Aborting test run: test run timeout of \d+ milliseconds exceeded\.|The active test (?:run|discovery) was aborted\. Reason:.*`)},
	{kind: dotnetRunner, anchors: anyOf("Testhost process "), pattern: line(`Testhost process (?:for source\(s\) '(?P<command>.+?)' )?(?P<cause>exited with error.*)`)},
	{kind: build, anchors: anyOf("MSB6006"), crashOnly: true, pattern: line(`\S*error MSB6006: "(?P<command>.+)" (?P<cause>exited) with code (?P<code>-?\d+)\.(?: \[.*\])?`)},
	{kind: build, anchors: signalAnchors, pattern: line(`g?make(?:\[\d+\])?: \*\*\* \[(?:.*: )?(?P<command>.+)\] ` + signalWords + signalNumber + `(?:` + coreDumped + `)?`)},
	{kind: build, anchors: anyOf("] Error 13"), crashOnly: true, pattern: line(`g?make(?:\[\d+\])?: \*\*\* \[(?:.*: )?(?P<command>.+)\] (?P<cause>Error) (?P<code>\d+)`)},
	{kind: build, anchors: anyOf("terminated by signal"), crashOnly: true,
		pattern: line(`(?:xargs: (?P<command>.+):|Command) (?P<cause>terminated by signal) (?P<number>\d+)`)},

	// Shells. bash pads the signal's words to a column, and names the process only in a script.
	{kind: shell, anchors: signalAnchors,
		pattern: line(`(?:\S+(?:: line \d+|\[\d+\]): +(?P<pid>\d+):? |\[\d+\][+-]? +(?:(?P<pid>\d+) )?)` + signalWords + signalNumber + `(?: *` + coreDumped + `(?: (?P<command>.*))?|  +(?P<command>.*))?`)},
	// These words fill the column, so the command follows with no blank.
	{kind: shell, anchors: anyOf("Floating point exception"), pattern: line(`\S+: line \d+: +(?P<pid>\d+) (?P<signal>Floating point exception)(?P<command>.+)`)},
	{kind: shell, anchors: signalAnchors, pattern: line(`(?P<pid>\d+) ` + signalWords + signalNumber + ` *(?:` + coreDumped + `)? \| (?P<command>.*)`)},
	{kind: shell, anchors: signalAnchors, pattern: line(signalWords + `(?:: \d+(?:` + coreDumped + `)?| *` + coreDumped + `)(?:  +(?P<command>.*))?`), around: (*reader).commandAbove},
	{kind: shell, anchors: signalAnchors, pattern: line(signalWords), bare: true, around: (*reader).commandAbove},
	{kind: shell, anchors: anyOf("zsh: ", "segmentation fault", " abort  ", " abort (", "IOT instruction", "bus error", "illegal hardware", "floating point exception", "trace trap", " killed  "),
		pattern: line(`(?:zsh:|\[\d+\] +(?:[+-] )?(?P<pid>\d+)) ` + zshWords + `(?:` + coreDumped + `)?  +(?P<command>.*)`)},
	{kind: shell, anchors: anyOf("fish: "), crashOnly: true, pattern: line(`fish: (?:Job \d+, )?['“](?P<command>.*)['”] terminated by signal (?P<signal>SIG\w+) \(.*\)`)},

	// CI systems, service managers and the kernel.
	{kind: job, anchors: anyOf("exit code 13", "exit code -", "Bash exited"), crashOnly: true,
		pattern: line(`(?:##\[error\]|Error: |ERROR: )?(?P<cause>Process completed|Job failed|Bash exited)(?: with|:) (?:exit )?code '?(?P<code>-?\d+)'?\.?`)},
	// Compose itself kills a container that is slow to stop, which gives 137.
	{kind: build, anchors: anyOf(" exited wit"), crashOnly: true, pattern: line(`(?P<command>\S+) (?P<cause>exited) with code (?P<code>13[2-69])`)},
	{kind: system, anchors: anyOf("code=killed", "code=dumped"), crashOnly: true,
		pattern: line(`(?P<command>\S+): (?P<cause>Main process exited), code=(?:killed|dumped), status=\d+/(?P<signal>[A-Z]+)`)},
	{kind: systemKill, anchors: anyOf("Killed process "),
		pattern: line(`(?:(?:Memory cgroup o|O)ut of memory: )?Killed process (?P<pid>\d+) \((?P<command>.*?)\),? (?:UID \d+, )?total-vm:.*`)},
	{kind: systemKill, anchors: anyOf("OOMKilled"), pattern: line(`Reason: +(?P<cause>OOMKilled)`)},
}
