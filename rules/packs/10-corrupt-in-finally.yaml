version: 1
rules:
  - id: corrupt-in-finally
    severity: error
    when: |
      result == STACK_CORRUPT && any(frames, .type == FINALLY)
    message: "{{ thread }}: the stack is corrupt below a finally block"
    advice: The thread was cleaning up when its stack was found damaged. Check what the block frees or hands to native code.
    tests:
      - match: {result: STACK_CORRUPT, frames: [{function: Cart.close, type: FINALLY}]}
      - no_match: {result: STACK_CORRUPT, frames: [{function: Cart.close}]}
      - no_match: {result: NONE, frames: [{function: Cart.close, type: FINALLY}]}
