name: python/avro
command: [python3, avro_invoices.py]
guarantee: at-least-once
inputs:
  - topic: orders
    events: ../orders.jsonl
    avro: order.avsc
    key-field: customer
outputs:
  - topic: invoices
    ignore: [issued_at]
    one-per-input: true
