version: 1
rules:
  - id: hang-java-deadlock
    severity: error
    when: deadlocked
    message: >-
      {{ thread != "" ? thread : "thread " + id }} is deadlocked: it waits for
      {{ blocked_by != "" ? blocked_by : "thread " + blocked_by_id }}{{ lock != "" ? ", which holds " + lock : "" }}
    advice: >-
      The threads in this cycle took the same locks in different orders. Settle on one order, or let go of one lock before
      taking the next. Cycles through native mutexes do not show, so there may be more.
    tests:
      - match: {thread: till, blocked_by: audit, deadlocked: true}
        message: "till is deadlocked: it waits for audit"
      - match: {id: "21", blocked_by_id: "22", deadlocked: true}
        message: "thread 21 is deadlocked: it waits for thread 22"
      - no_match: {thread: till, blocked_by: audit}
