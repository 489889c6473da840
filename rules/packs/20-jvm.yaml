# Before either VM's own rules: this cause makes innocent code look guilty.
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
