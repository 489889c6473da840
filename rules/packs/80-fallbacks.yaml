# So that no failure passes in silence. A fallback gives way to any other finding that is at least as severe.
version: 1
rules:
  - id: stack-overflow
    scope: dump
    severity: error
    fallback: true
    when: dump.symptom == "stack-overflow"
    message: >-
      stack overflow{{ len(recursion(root_cause.frames)) > 0 ?
      " in the cycle " + join(map(top_frames(recursion(root_cause.frames), 6), .function), ", ") : "" }}
    advice: Find why the calls that repeat never reach their end. If none repeat, the thread needs a larger stack (-Xss).
    tests:
      - match: {symptom: stack-overflow, walks: [{}]}
      - no_match: {event: crash, walks: [{}]}

  - id: crash
    scope: dump
    severity: error
    fallback: true
    when: dump.event == "crash" && dump.symptom != "stack-overflow"
    message: >-
      {{ dump.symptom == "fail-fast" ? "FailFast" : dump.signal != "" ? dump.signal : "crash" }}{{
      top.function != "" && failing ? " in " + top.function
      : dump.module != "" ? " in " + dump.module : "" }}{{ dump.signal == "" && dump.message != "" ? ": " + dump.message : "" }}
    advice: >-
      {{ dump.symptom == "fail-fast" ? "The program stopped itself, and its message to standard error says why." :
      "No rule explains this crash." }} Start at the top of the failing thread, which triage show prints in full.
    tests:
      - match: {event: crash, signal: SIGSEGV, module: libjvm.so, walks: [{}]}
        message: SIGSEGV in libjvm.so
      - match: {event: crash, symptom: fail-fast, message: no stock, walks: [{failing: true, frames: [{function: Cart.Close}]}]}
        message: "FailFast in Cart.Close: no stock"
      - no_match: {event: snapshot, walks: [{}]}

  - id: assertion-failed
    scope: dump
    severity: error
    fallback: true
    when: dump.event == "assertion"
    message: 'an assertion failed{{ dump.assertion != "" ? ": " + dump.assertion : dump.message != "" ? ": " + dump.message : "" }}'
    advice: The process stopped itself. Search for the file's name and the condition, without the line, which moves between builds.
    tests:
      - match: {event: assertion, assertion: "cart.c:7: paid", walks: [{}]}
        message: "an assertion failed: cart.c:7: paid"
      - no_match: {event: crash, walks: [{}]}

  - id: out-of-memory
    scope: dump
    severity: error
    fallback: true
    when: dump.event == "oom"
    message: >-
      {{ root_cause }}{{ root_cause.type != "" ? "" : dump.message != "" ? dump.message : "out of memory" }}
    advice: The stack shows who asked last, not who holds the memory. A heap dump shows that.
    tests:
      - match: {event: oom, walks: [{}]}
      - no_match: {event: exception, walks: [{}]}

  - id: unhandled-exception
    scope: dump
    severity: error
    fallback: true
    when: dump.event == "exception" && dump.symptom == "unhandled"
    message: 'unhandled {{ root_cause }}{{ root_cause.type == "" ? "exception" : "" }}'
    advice: Nothing caught it, so it ended its thread or the process. Start at the root cause's first application frame.
    tests:
      - match: {event: exception, symptom: unhandled, walks: [{exception: {type: Wrapper}, causes: [{type: Closed, message: cart 7}]}]}
        message: "unhandled Closed: cart 7"
      - no_match: {event: exception, walks: [{}]}

  - id: logged-exception
    scope: dump
    severity: warning
    fallback: true
    when: dump.event == "exception" && dump.symptom == ""
    message: '{{ root_cause }}{{ root_cause.type == "" ? "a stack trace with no exception line" : "" }}'
    advice: The program may have recovered. If not, start at the root cause's first application frame.
    tests:
      - match: {event: exception, walks: [{exception: {type: Closed}}]}
      - no_match: {event: exception, symptom: unhandled, walks: [{}]}

  - id: corrupt-stack
    severity: error
    fallback: true
    when: result == STACK_CORRUPT && dump.format != "sos"
    message: 'the stack is corrupt{{ reason != "" ? ": " + reason : "" }}'
    advice: >-
      The frames shown are those above the damage. Native code that writes out of bounds or to freed memory is the usual
      cause, and it may have run on another thread.
    tests:
      - match: {result: STACK_CORRUPT}
      - no_match: {format: sos, walks: [{result: STACK_CORRUPT}]}
      - no_match: {result: NONE}

  - id: failed-walk
    severity: warning
    when: result in [FRAME_NOT_FOUND, NO_MEMORY, BAD_STATE_BUFFER] && dump.format != "sos"
    message: 'the walk ended with {{ result }}{{ reason != "" ? ": " + reason : "" }}'
    advice: Frames are missing, so rules may have missed something. A whole system dump of the same moment may have the rest.
    tests:
      - match: {result: FRAME_NOT_FOUND}
        message: the walk ended with FRAME_NOT_FOUND
      - no_match: {format: sos, walks: [{result: FRAME_NOT_FOUND}]}
      - no_match: {result: STACK_CORRUPT}
