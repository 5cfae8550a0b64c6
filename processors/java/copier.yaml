name: java/copier
command: [sh, copier.sh, originals, copies]
guarantee: exactly-once
inputs:
  - topic: originals
    events: ../orders.jsonl
    key-field: customer
outputs:
  - topic: copies
    one-per-input: true
