name: node/faulty
command: [node, faulty.js]
guarantee: at-least-once
inputs:
  - topic: orders
    events: ../orders.jsonl
    key-field: customer
outputs:
  - topic: invoices
    one-per-input: true
