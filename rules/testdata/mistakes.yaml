version: 1
x-shared: &frames [{function: a}]
rule: []
rules:
  - id: tag
    severity: error
    when: !dump.truncated && failing
  - id: lone-tag
    severity: error
    when: ! any(frames, .hidden)
  - id: comment
    severity: error
    when: failing #&& virtual
  - id: anchor
    severity: error
    when: &shared failing
  - id: alias
    severity: error
    when: *shared
  - id: list
    severity: error
    when: [failing, virtual]
  - id: literal-block
    severity: eror
    when: |
      failing &&

        thread == "é" && resutl == NONE &&
      any(frames, .lien > 0)
  - id: folded-block
    severity: warn
    when: >-
      failing &&
      virtul
  - id: quoted
    severity: error
    when: "thread == \"a\tb\u00e9\" && virtul"
    message: 'it''s {{ thred }} and {{ top.lien }}'
    advice: |

      First line.
      Then {{ thread
  - id: tag
    severity: error
    severity: info
    wen: failing
    scope: dumps
    fallback: yes please
  - id: has space
    when:
    message: {{ thread }}
    issue: #123
    advice: see bug #12
  - id: versions
    severity: error
    when: failing
    fixed_in: next
  - id: fine
    severity: info
    when: failing
    issue: 17
    fixed_in: 0.60
    tests:
      - match: {frames: *frames, dump: {version: 0.60, vm_state: 0x00040000}}
  - id: tests
    severity: error
    when: failing
    tests:
      - match: {result: CORRUPT, frames: [{functoin: a, line: x}, b], failing: 1}
      - match: {result: 3}
      - match: {event: crash, frames: []}
      - nomatch: {}
      - match:
      - match: {}
        no_match: {}
      - no_match: {}
        message: x
      - match: {file: a.txt, line: 3}
      - just text
  - just text
  - {id: prefixed, severity: error, log: "re:feed is down"}
  - {id: unclosed, severity: error, log: "feed (is down"}
  - {id: every-line, severity: error, log: "down|"}
