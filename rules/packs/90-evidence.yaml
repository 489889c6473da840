# How far the input can be trusted. These add to whatever else was found.
version: 1
rules:
  - id: damaged-input
    scope: dump
    severity: warning
    # What HotSpot prints to the console stops early by design, and names the log that has the rest.
    when: dump.truncated && dump.attrs["copy"] != "console" || len(dump.problems) > 0
    message: '{{ len(dump.problems) > 0 ? "part of the dump could not be read: " + dump.problems[0] : "the dump is cut short" }}'
    advice: >-
      What could be read was triaged, but the cause may be in the rest. Look for a whole copy. Size limits, a full disk and
      a process killed while writing all cut dumps short.
    tests:
      - match: {truncated: true, walks: [{}]}
      - no_match: {format: hs_err, truncated: true, attrs: {copy: console}, walks: [{}]}
      - match: {problems: [the thread list loops], walks: [{}]}
      - no_match: {event: crash, walks: [{}]}

  - id: j9-offline-walk-may-be-artefact
    severity: info
    when: |
      result == STACK_CORRUPT && dump.format in ["j9-core", "jdmpview"]
      && (reason contains "Induced OSR resolve not handled" || !failing && dump.attrs["exclusive_access"] != "true")
    message: >-
      the stack may be sound: {{ reason contains "Induced OSR" ? "jdmpview cannot walk this kind of frame"
      : "the thread may have been running while the dump was written" }}
    advice: >-
      A thread caught between two states, or a gap in the walker, looks like damage. If you asked for this dump,
      take another with -Xdump:system:request=exclusive+prepwalk.
    tests:
      - match: {format: jdmpview, walks: [{result: STACK_CORRUPT, failing: true, reason: Induced OSR resolve not handled yet}]}
      - match: {format: j9-core, walks: [{result: STACK_CORRUPT}]}
      - no_match: {format: j9-core, attrs: {exclusive_access: "true"}, walks: [{result: STACK_CORRUPT}]}
      - no_match: {format: j9-core, walks: [{result: STACK_CORRUPT, failing: true}]}
      - no_match: {format: javacore, walks: [{result: STACK_CORRUPT}]}

  - id: j9-untrustworthy-symbols
    scope: dump
    severity: info
    # Only Windows' libraries lack "lib". Exports have C names; a C++ name comes from real symbols.
    when: |
      dump.runtime == "openj9" && dump.event != "snapshot"
      && any(frames, .offset >= 0x4000 && .function != "" && .class == "" && .file == "" && glob(.module, "j9*|J9*|jclse*"))
    message: some native frames are named after the nearest export, not after their function
    advice: >-
      Searching for those names finds unrelated bugs. Look each address up in the debug symbols of this very build,
      by its offset in the DLL.
    tests:
      - match: {runtime: openj9, walks: [{frames: [{function: J9_CreateJavaVM, module: j9vm29, offset: 85542}]}]}
      - no_match: {runtime: openj9, walks: [{frames: [{function: bytecodeLoop, module: libj9vm29.so, offset: 85542}]}]}
      - no_match: {runtime: openj9, walks: [{frames: [{function: omrthread_park, module: J9THR29, offset: 21}]}]}

  - id: j9-core-missing-or-limited
    scope: dump
    severity: info
    when: dump.attrs["core_warning"] != ""
    message: 'the system dump may be missing or incomplete: {{ dump.attrs["core_warning"] }}'
    advice: >-
      Before the next run, check /proc/sys/kernel/core_pattern and ulimit -c (on AIX, full cores in smit). Run jpackcore on
      the machine that failed, so that the dump travels with its libraries.
    tests:
      - match: {attrs: {core_warning: JVMDUMP012E Error in System dump}, walks: [{}]}
      - no_match: {runtime: openj9, event: crash, walks: [{}]}
