# yaml-language-server: $schema=../.triage/rules.schema.json
# Edit these, then run "triage check" and "triage test".
# "triage doc" lists the fields and functions, and "triage explain RULE PATH" shows why a rule matches or not.
version: 1
rules:
  # A rule with an issue marks what it matches as known, so it does not fail the run.
  - id: example-known-issue
    severity: error
    issue: https://example.com/issues/1
    when: |
      root_cause.type == "java.lang.IllegalStateException" &&
      has_frame(root_cause.frames, "com.example.Cart.close")
    message: "the cart was closed twice: {{ root_cause.message }}"
    advice: Close each cart in one place only.
    tests:
      - match:
          exception: {type: java.lang.IllegalStateException, message: cart 17 is closed}
          frames: [{function: com.example.Cart.close}, {function: com.example.Shop.checkout}]
        message: cart 17
      - no_match:
          exception: {type: java.lang.IllegalStateException}
          frames: [{function: com.example.Shop.checkout}]

  # A rule without one says what is wrong, and leaves the failure new.
  - id: example-crash-in-library
    severity: error
    scope: dump
    when: |
      dump.event == "crash" && dump.module == "libexample.so"
    message: "{{ dump.signal }} in {{ dump.module }}"
    tests:
      - match: {event: crash, signal: SIGSEGV, module: libexample.so}
      - no_match: {event: crash, signal: SIGSEGV, module: libc.so.6}
