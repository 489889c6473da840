version: 1
rules:
  - id: dotnet-stack-overflow
    scope: dump
    severity: error
    when: |
      dump.runtime == "dotnet" && (dump.symptom == "stack-overflow"
        || dump.format == "dotnet-crashreport" && dump.event == "crash" && any(frames, .repeat > 1000))
    message: >-
      stack overflow{{ len(recursion(frames)) > 0 ?
      " in the cycle " + join(map(top_frames(recursion(frames), 6), .function), ", ") : "" }}
    advice: The top frame is merely where the room ran out. Find why the calls that repeat never reach their end.
    tests:
      - match: {runtime: dotnet, symptom: stack-overflow, walks: [{frames: [{function: Log.Write}, {function: Tree.Visit, repeat: 9000}]}]}
        message: stack overflow in the cycle Tree.Visit
      - no_match: {runtime: jvm, symptom: stack-overflow, walks: [{}]}

  - id: dotnet-collected-delegate
    scope: dump
    severity: error
    when: dump.runtime == "dotnet" && dump.message contains "callback was made on a garbage collected delegate"
    message: >-
      native code called a collected delegate {{ regexp_find(dump.message, "of type '([^']*)'") }}
    advice: >-
      The collector cannot see native code's pointer to a delegate. Keep the delegate in a field, or in a GCHandle,
      until native code can no longer call it.
    group: >-
      collected delegate {{ regexp_find(dump.message, "of type '([^']*)'") }}
    tests:
      - match: {runtime: dotnet, message: "A callback was made on a garbage collected delegate of type 'Cart!OnPaid::Invoke'.", walks: [{}]}
        message: native code called a collected delegate Cart!OnPaid::Invoke
      - no_match: {runtime: dotnet, message: out of stock, walks: [{}]}

  - id: dotnet-internal-error-or-gc-crash
    scope: dump
    severity: error
    # A crash report gives FailFast and failed assertions the same code.
    when: |
      dump.runtime == "dotnet" && dump.event == "crash" && dump.symptom == ""
      && (dump.attrs["hresult"] == "0x80131506" || has_frame(frames, "*gc_heap::*"))
    message: the runtime met an internal error, often a damaged heap
    advice: >-
      The managed frame is often no more than the allocation that set off a collection. Run verifyheap on the dump,
      rerun with DOTNET_HeapVerify=1, and review unsafe code and P/Invoke signatures. Unrelated bugs share the code 0x80131506.
    tests:
      - match: {runtime: dotnet, event: crash, attrs: {hresult: "0x80131506"}, walks: [{}]}
      - match: {runtime: dotnet, event: crash, walks: [{frames: [{function: "WKS::gc_heap::mark_object"}]}]}
      - no_match: {runtime: dotnet, event: crash, symptom: fail-fast, attrs: {hresult: "0x80131506"}, walks: [{}]}

  # FRAME_NOT_FOUND is a thread with no managed frames. 60-threads.star notes those once a dump.
  - id: dotnet-sos-walk-failed
    severity: warning
    when: dump.format == "sos" && result != NONE && result != FRAME_NOT_FOUND
    message: "SOS could not walk thread {{ thread }}: {{ reason }}"
    advice: >-
      The stack may well be sound, and the fault the debugger's. If all threads fail, or the OS thread id is 0x0,
      check that the dump is whole and that SOS matches its runtime.
    tests:
      - match: {format: sos, walks: [{result: BAD_STATE_BUFFER}]}
      - no_match: {format: sos, walks: [{result: FRAME_NOT_FOUND}]}
      - no_match: {format: javacore, walks: [{result: STACK_CORRUPT}]}
