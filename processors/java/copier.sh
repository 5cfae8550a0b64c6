#!/bin/sh
# Usage: copier.sh FROM TO
# Apache Kafka's copier ends once it has copied what was there, so it is started again.
set -e
while :; do
	java @jvm.options org.apache.kafka.tools.TransactionalMessageCopier \
		--broker-list "$KAFKA_BOOTSTRAP_SERVERS" --transactional-id "copier-$ONCEOVER_INSTANCE" \
		--input-topic "$1" --input-partition 0 --output-topic "$2" \
		--consumer-group copier --group-mode --use-group-metadata --transaction-size 2
done
