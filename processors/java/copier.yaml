name: java/copier
# The copier ends once it has copied what was there, so the shell starts it again.
command: [sh, -c, 'while "$@"; do :; done', again,
  java, "@jvm.options", org.apache.kafka.tools.TransactionalMessageCopier,
  --broker-list, "{bootstrap}", --transactional-id, "copier-{instance}",
  --input-topic, originals, --input-partition, "0", --output-topic, copies,
  --consumer-group, copier, --group-mode, --use-group-metadata, --transaction-size, "2"]
guarantee: exactly-once
inputs:
  - topic: originals
    events: ../orders.jsonl
    key-field: customer
outputs:
  - topic: copies
    one-per-input: true
