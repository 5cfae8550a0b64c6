name: python/charge
command: [python3, charge.py, --idempotent]
env:
  PAYMENTS_URL: "http://{payments}/v1"
  PAYMENTS_TOKEN: any-will-do
guarantee: exactly-once
inputs:
  - topic: orders
    events: ../orders.jsonl
    key-field: customer
outputs:
  - http: payments
    idempotency-key: Idempotency-Key
    one-per-input: true
    replies:
      - request: POST /v1/charges
        status: 201
        body: '{"id": "ch_1"}'
