# Deaths that left no stack. They come late, so that a group shows first what a report of the same death says.
version: 1
rules:
  - id: runtime-did-not-start
    scope: dump
    severity: error
    when: dump.format == "process-exit" && dump.attrs["phase"] == "start"
    message: "{{ dump.message }}"
    advice: >-
      The program did not start. Check its settings, the runtime's version and flags, the paths that it was given, and
      whether the machine or container has the memory that they ask for.
    tests:
      - match: {format: process-exit, message: no heap, attrs: {phase: start}, walks: [{}]}
        message: no heap
      - no_match: {format: process-exit, walks: [{}]}

  - id: process-died
    scope: dump
    severity: error
    when: dump.format == "process-exit" && dump.attrs["phase"] != "start"
    message: '{{ dump.attrs["subject"] != "" ? dump.attrs["subject"] + ": " : "" }}{{ dump.message }}'
    advice: >-
      {{ dump.event == "oom" ? "Memory ran out. A heap dump shows who holds it."
      : dump.event == "exception" ? "The thread's handler for uncaught exceptions failed too, so the first exception is lost."
      : dump.signal == "SIGKILL" ? "Something killed the process: most often the kernel, for lack of memory, or a timeout. See dmesg and the container's limit."
      : dump.attrs["reported_by"] startsWith "libc" ? "Native code failed, perhaps long after the fault. Rerun with core dumps on, or under a memory checker."
      : dump.message startsWith "FATAL ERROR in native" ? "Native code misused JNI, or gave up. Start at the native method on top."
      : "The process left no stack here. Look for its hs_err file, javacore or core, and triage that too." }}
    tests:
      - match: {format: process-exit, message: Killed, attrs: {subject: java till.jar}, walks: [{}]}
        message: "java till.jar: Killed"
      - no_match: {format: process-exit, attrs: {phase: start}, walks: [{}]}
      - no_match: {format: hs_err, event: crash, walks: [{}]}
