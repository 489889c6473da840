version: 1
rules:
  - id: failed-test
    scope: dump
    severity: error
    when: dump.test.name != ""
    message: >-
      {{ dump.test.name == "(unnamed)" ? "a test run" : "test " + (dump.test.suite in ["", dump.test.name] ? "" : dump.test.suite + ".") + dump.test.name
      }} failed{{ root_cause.type != "" ? ": " + root_cause.type : "" }}{{ root_cause.message != "" ? ": " + split(root_cause.message, "\n")[0] : "" }}
    advice: Run the test alone. If it passes then, it depends on time, order or another test's leftovers.
    tests:
      - match: {event: exception, test: {suite: CartTest, name: adds}, walks: [{exception: {type: AssertionError, message: "not 2\nbut 3"}}]}
        message: "test CartTest.adds failed: AssertionError: not 2"
      - match: {format: test-result, test: {name: (unnamed)}, walks: [{exception: {message: 2 failed}}]}
        message: "a test run failed: 2 failed"
      - no_match: {event: exception, walks: [{exception: {type: AssertionError}}]}
