version: 1
rules:
  - id: j9-invalid-jit-return-address
    severity: error
    when: |
      result == STACK_CORRUPT && reason contains "Invalid JIT return address"
      || failing && dump.symptom == "invalid-jit-return"
    message: a stack holds a return address that is in no compiled method
    advice: >-
      Unrelated bugs end this way, so the message alone identifies nothing. In the system dump, find the last good
      frame of the walked thread (triage show, or jdmpview's !stackslots). Note what asked for the walk, and whether
      virtual threads or decompilation were in play.
    tests:
      - match: {result: STACK_CORRUPT, reason: Invalid JIT return address 0x4140}
      - match: {symptom: invalid-jit-return, walks: [{failing: true}]}
      - no_match: {result: STACK_CORRUPT, reason: Memory Fault reading 0x8}

  # 60-threads.star reports the same words from jdmpview, as a warning.
  - id: j9-missing-jit-stack-map
    scope: dump
    severity: error
    when: dump.symptom == "missing-stack-map"
    message: 'the JIT left no GC map where {{ top.function != "" ? top.function : "a method" }} stopped'
    advice: >-
      This is for the JIT's maintainers: send the method, the offset in JVMCDRT002E and the system dump.
      Reports are duplicates only if the method is the same.
    tests:
      - match: {symptom: missing-stack-map, walks: [{frames: [{function: Cart.close}]}]}
        message: the JIT left no GC map where Cart.close stopped
      - no_match: {symptom: bad-stack-slot, walks: [{}]}

  - id: j9-bad-stack-slot
    scope: dump
    severity: error
    when: dump.symptom == "bad-stack-slot" || dump.assertion contains "MM_StackSlotValidator"
    message: >-
      the collector found a bad reference on a stack{{ "slot_value" in dump.attrs ?
      ": " + dump.attrs["slot_value"] + " in " + top.function + " on thread " + thread : "" }}
    advice: >-
      The collector only noticed the damage. {{ top.compiled ? "The frame is compiled, so suspect the JIT first."
      : "If the frame is compiled, suspect the JIT first." }} Match other reports by method and by the look of the value;
      the assertion's file only says which collector ran.
    tests:
      - match: {symptom: bad-stack-slot, attrs: {slot_value: "0x23"}, walks: [{thread: till, frames: [{function: Cart.close}]}]}
        message: "the collector found a bad reference on a stack: 0x23 in Cart.close on thread till"
      - match: {assertion: "Scanner.hpp:108: ((MM_StackSlotValidator(0)))", walks: [{}]}
      - no_match: {assertion: "swalk.c:1635: ((0 ))", walks: [{}]}

  - id: j9-gc-found-corruption
    scope: dump
    severity: error
    when: |
      dump.event in ["crash", "assertion"] && dump.symptom == ""
      && (dump.vm_state startsWith "0x0002" || dump.attrs["tracepoint"] startsWith "j9mm.")
      && !glob(dump.assertion, "*MM_StackSlotValidator*|*jswalk.c:*")
      && none(dump.walks, .result == STACK_CORRUPT && .reason contains "Invalid JIT return address")
    message: 'the collector met a damaged heap{{ dump.vm_phase != "" ? " (" + dump.vm_phase + ")" : "" }}'
    advice: >-
      Other code most likely did the damage some time before, and the Java stack may show no more than who set off
      the collection. Run jdmpview's !gccheck on the system dump. Then rerun once with -Xint and once with -Xcheck:jni,
      since either the JIT or native code can be at fault.
    tests:
      - match: {event: crash, vm_state: "0x0002000f", walks: [{}]}
      - match: {event: assertion, attrs: {tracepoint: j9mm.141}, walks: [{}]}
      - no_match: {event: assertion, vm_state: "0x00020002", symptom: invalid-jit-return, walks: [{}]}
      - no_match: {event: crash, vm_state: "0x00020002", walks: [{}, {result: STACK_CORRUPT, reason: Invalid JIT return address 0x41}]}
      - no_match: {event: oom, vm_state: "0x00020019", walks: [{}]}

  - id: j9-jit-assertion
    scope: dump
    severity: error
    when: dump.runtime == "openj9" && glob(dump.assertion, "*compiler?*pp:*|*compiler?*.h:*")
    message: 'a JIT assertion failed: {{ regexp_find(dump.assertion, "[A-Za-z0-9_.]+:[0-9]+: .*") }}'
    advice: >-
      The JIT gave up on purpose. The trap, or on Windows the write to address 0, is just its way of stopping,
      so search for the assertion's words and not for the signal.
    tests:
      - match: {runtime: openj9, assertion: 'E:\omr\compiler\Inliner.cpp:412: callee', walks: [{}]}
        message: "a JIT assertion failed: Inliner.cpp:412: callee"
      - no_match: {runtime: openj9, assertion: "/runtime/vm/swalk.c:1635: ((0 ))", walks: [{}]}

  - id: j9-jit-compiler-crash
    scope: dump
    severity: error
    when: |
      dump.event in ["crash", "assertion"]
      && (dump.vm_state startsWith "0x0005" || dump.runtime == "openj9" && dump.compiling != "")
    message: >-
      the JIT failed{{ dump.vm_phase != "" ? " in " + dump.vm_phase : "" }} while compiling
      {{ dump.compiling != "" ? dump.compiling : "a method" }}
    advice: >-
      Keep the jitdump and the system dump for the report, and try
      -Xjit:exclude={{ "{" + ("method_signature" in dump.attrs ? dump.attrs["method_signature"] : "METHOD") + "}" }}
      until there is a fix.
      Duplicates share their top frames; the method and vm_state can differ for one bug, and agree for two.
    tests:
      - match: {event: crash, runtime: openj9, vm_phase: inlining, compiling: Cart.close, walks: [{}]}
        message: the JIT failed in inlining while compiling Cart.close
      - match: {event: crash, vm_state: "0x0005ffff", walks: [{}]}
      - no_match: {event: crash, runtime: hotspot, compiling: Cart.close, walks: [{}]}

  - id: j9-crash-in-compiled-code
    scope: dump
    severity: error
    when: dump.runtime == "openj9" && dump.compiled_method != ""
    message: "{{ dump.signal }} in the code compiled for {{ dump.compiled_method }}"
    advice: >-
      Rerun with -Xint. If it fails even then, the compiler is not to blame. If not, try -Xjit:optLevel=cold or
      -Xjit:exclude={{ "{" + ("method_signature" in dump.attrs ? dump.attrs["method_signature"] : "METHOD") + "}" }}
      to narrow it down.
    tests:
      - match: {runtime: openj9, signal: SIGILL, compiled_method: Cart.close, walks: [{}]}
      - no_match: {runtime: openj9, compiling: Cart.close, walks: [{}]}

  - id: j9-crash-in-jni-library
    scope: dump
    severity: error
    # The VM's own native methods run in this state too, so the library decides.
    when: dump.vm_state startsWith "0x0004" && dump.module != "" && !is_system_module(dump.module)
    message: >-
      {{ dump.signal }} in the JNI library {{ dump.module }}{{ any(frames, .kind == "managed") ?
      ", called from " + find(frames, .kind == "managed").function : "" }}
    advice: Take it to whoever maintains {{ dump.module }}. Rerunning with -Xcheck:jni catches most misuse of JNI earlier.
    tests:
      - match: {signal: SIGSEGV, vm_state: "0x00040000", module: libcart.so, walks: [{frames: [{function: Cart.free}]}]}
        message: SIGSEGV in the JNI library libcart.so, called from Cart.free
      - no_match: {vm_state: "0x00040000", module: libjclse29.so, walks: [{}]}
      - no_match: {vm_state: "0x00000000", module: libcart.so, walks: [{}]}

  - id: j9-out-of-memory
    scope: dump
    severity: error
    when: dump.event == "oom" && dump.runtime == "openj9" && dump.format != "java-exception"
    message: '{{ dump.message != "" ? dump.message : "the VM ran out of memory" }}'
    advice: >-
      {{ glob(dump.message, "*native memory*|*Direct buffer*|*create a thread*")
      ? "Native memory ran out. See NATIVEMEMINFO in the javacore, and count threads and direct buffers. With compressed references, -Xmcrs reserves room below 4 GB."
      : "If it was the Java heap, see MEMINFO in the javacore, and open the heap dump to find what holds the memory." }}
      The thread that was refused may be a bystander.
    tests:
      - match: {event: oom, runtime: openj9, message: "java.lang.OutOfMemoryError: Java heap space", walks: [{}]}
      - no_match: {event: oom, runtime: hotspot, walks: [{}]}
