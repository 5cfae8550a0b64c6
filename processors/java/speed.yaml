name: java/speed
command: [java, "@jvm.options", examples.Speed, "speed-{instance}"]
guarantee: exactly-once
inputs:
  - topic: movement-reported-events
    events: movements.jsonl
outputs:
  - topic: speed-values
    one-per-input: true
