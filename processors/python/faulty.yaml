name: python/faulty
command: [python3, faulty.py]
guarantee: at-least-once
inputs:
  - topic: orders
    events: ../orders.jsonl
    key-field: customer
outputs:
  - topic: invoices
    one-per-input: true
