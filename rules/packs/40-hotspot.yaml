version: 1
rules:
  - id: hs-native-memory-exhausted
    scope: dump
    severity: error
    when: dump.symptom == "native-memory"
    message: '{{ dump.message != "" ? dump.message : "the system refused the VM memory" }}'
    advice: >-
      The system had no more to give, so a larger heap makes it worse. Check memory, swap and the limits of the process
      or container. Then lower -Xmx, -Xss or the number of threads.
    # The stack shows only who asked last.
    group: 'native memory exhausted on {{ dump.os }}/{{ dump.arch }} {{ dump.attrs["os_version"] }}'
    tests:
      - match: {event: oom, symptom: native-memory, walks: [{}]}
      - no_match: {event: oom, runtime: hotspot, walks: [{}]}

  - id: hs-crash-in-native-library
    scope: dump
    severity: error
    # The second half is a fault in the VM itself, with nothing but the VM's frames above the library's.
    when: |
      dump.runtime == "hotspot" && dump.event == "crash" && dump.module != ""
      && (!is_system_module(dump.module)
        || glob(dump.module, "libjvm.*|jvm.dll")
          && any(frames, .kind == "native" && .module != "" && !is_system_module(.module))
          && find(frames, .kind != "native" || !is_system_module(.module))?.kind == "native")
    message: >-
      {{ dump.signal }} {{ is_system_module(dump.module) ? "in a call to the VM from "
      + find(frames, .module != "" && !is_system_module(.module))?.module : "in " + dump.module }}
    advice: That library is not part of the JDK, so ask its maintainers first. Rerunning with -Xcheck:jni catches most misuse of JNI earlier.
    tests:
      - match: {runtime: hotspot, event: crash, module: libcart.so, walks: [{}]}
      - match:
          {runtime: hotspot, event: crash, signal: SIGSEGV, module: libjvm.so,
           walks: [{frames: [{kind: native, module: libjvm.so}, {kind: native, module: libcart.so}]}]}
        message: SIGSEGV in a call to the VM from libcart.so
      - no_match:
          {runtime: hotspot, event: crash, module: libjvm.so,
           walks: [{frames: [{kind: native, module: libjvm.so}, {function: Cart.close}, {kind: native, module: libcart.so}]}]}
      - no_match: {runtime: hotspot, event: crash, module: libc.so.6, walks: [{}]}

  - id: hs-compiler-or-compiled-code
    scope: dump
    severity: error
    when: dump.runtime == "hotspot" && dump.event != "oom" && (dump.compiling != "" || dump.compiled_method != "")
    message: >-
      {{ dump.compiling != "" ? "the JIT failed while compiling " + dump.compiling
      : dump.signal + " in the code compiled for " + dump.compiled_method }}
    advice: >-
      This may be a compiler bug, though misuse of Unsafe or earlier damage looks the same. Try
      -XX:CompileCommand=exclude,{{ regexp_find(dump.compiling != "" ? dump.compiling : dump.compiled_method, "^(.*)[.]")
      }}::{{ regexp_find(dump.compiling != "" ? dump.compiling : dump.compiled_method, "[^.]*$") }} as a stopgap, and
      report the crash with the options that you had before.
    tests:
      - match: {runtime: hotspot, event: assertion, compiling: Cart.close, walks: [{}]}
        message: the JIT failed while compiling Cart.close
      - match: {runtime: hotspot, event: crash, compiled_method: Cart.close, walks: [{}]}
      - no_match: {runtime: hotspot, event: oom, compiling: Cart.close, walks: [{}]}
