version: 1
rules:
  - id: hang-java-deadlock
    severity: error
    when: deadlocked
    message: '{{ thread }} is deadlocked: it waits for {{ blocked_by }}{{ lock != "" ? ", which holds " + lock : "" }}'
    advice: >-
      The threads in this cycle took the same locks in different orders. Settle on one order, or let go of one lock before
      taking the next. Cycles through native mutexes do not show, so there may be more.
    tests:
      - match: {thread: till, blocked_by: audit, deadlocked: true}
        message: "till is deadlocked: it waits for audit"
      - no_match: {thread: till, blocked_by: audit}
