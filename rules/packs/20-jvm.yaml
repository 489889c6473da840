# Before either VM's own rules: these causes make innocent code look guilty.
version: 1
rules:
  - id: jvm-sigbus-mapped-file
    scope: dump
    severity: error
    when: dump.signal_code == "BUS_ADRERR" && dump.os in ["linux", ""] && dump.runtime != "dotnet"
    message: "SIGBUS: part of a mapped file is gone"
    advice: >-
      Look at the machine before the top frame. A disk may be full (/tmp too), a jar or data file may have been
      replaced while in use, or sandboxes may share one hsperfdata folder.
    tests:
      - match: {os: linux, signal: SIGBUS, signal_code: BUS_ADRERR, walks: [{}]}
      - no_match: {os: linux, signal: SIGBUS, signal_code: BUS_ADRALN, walks: [{}]}
      - no_match: {os: darwin, signal: SIGBUS, signal_code: BUS_ADRERR, walks: [{}]}

  - id: jvm-heap-exceeds-container
    scope: dump
    severity: warning
    # Even a small program needs a tenth for classes, stacks, compiled code and the collector's tables.
    when: dump.memory.container_limit > 0 && dump.memory.heap_max > dump.memory.container_limit * 0.9
    message: >-
      a heap of up to {{ int(dump.memory.heap_max / 1048576) }} MiB cannot fit, with the rest of the VM, in a container of
      {{ int(dump.memory.container_limit / 1048576) }} MiB
    advice: >-
      The kernel will kill the process before the VM sees any shortage, and leave no dump. Raise the container's limit, or
      replace -Xmx with -XX:MaxRAMPercentage=75.
    tests:
      - match: {memory: {heap_max: 4294967296, container_limit: 2147483648}, walks: [{}]}
        message: a heap of up to 4096 MiB cannot fit, with the rest of the VM, in a container of 2048 MiB
      - no_match: {memory: {heap_max: 1610612736, container_limit: 2147483648}, walks: [{}]}
      - no_match: {memory: {heap_max: 4294967296}, walks: [{}]}
