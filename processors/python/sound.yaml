name: python/sound
command: [python3, sound.py]
guarantee: exactly-once
inputs:
  - topic: orders
    events: ../orders.jsonl
    key-field: customer
outputs:
  - topic: invoices
    one-per-input: true
