version: 1
rules:
  - id: payments-crash
    severity: error
    when: |
      failing && team(top) == "payments"
    message: "{{ team(top) }} owns {{ top.function }}"
