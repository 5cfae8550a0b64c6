"""Writes one invoice for each order, exactly once.

A batch's invoices and its offsets are committed in one transaction. An error
that an abort cannot mend ends the process, and the next start recovers.
"""

import os
import signal
import threading
from collections.abc import Callable

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)

from invoices import invoice_for

BATCH = 10


def poll_batch(consumer: Consumer, revoked: threading.Event) -> list[Message]:
    """Take the orders that are ready, all under one assignment."""
    batch: list[Message] = []
    while len(batch) < BATCH:
        revoked.clear()
        message = consumer.poll(0 if batch else 0.1)
        if revoked.is_set():
            # Every partition was given up, and its next owner reads these again.
            batch.clear()
        if message is None:
            break
        error = message.error()
        if error is None:
            batch.append(message)
        elif error.fatal():
            raise KafkaException(error)
    return batch


def retrying(call: Callable[[], object]) -> None:
    """Repeat a transactional call while the client says that is safe."""
    while True:
        try:
            call()
        except KafkaException as failure:
            if not failure.args[0].retriable():
                raise
        else:
            return


def transact(consumer: Consumer, producer: Producer, batch: list[Message]) -> None:
    """Commit a batch's invoices together with its offsets."""
    positions = consumer.position(consumer.assignment())
    # With the group's generation, the broker refuses a member that was replaced.
    group = consumer.consumer_group_metadata()
    read = {order.partition() for order in batch}
    offsets = [position for position in positions if position.partition in read]

    producer.begin_transaction()
    for order in batch:
        producer.produce("invoices", key=order.key(), value=invoice_for(order.value()))
    retrying(lambda: producer.send_offsets_to_transaction(offsets, group))
    retrying(producer.commit_transaction)


def rewind(consumer: Consumer) -> None:
    """Go back to the committed offsets, to read an aborted batch again."""
    for place in consumer.committed(consumer.assignment()):
        offset = place.offset if place.offset >= 0 else OFFSET_BEGINNING
        consumer.seek(TopicPartition(place.topic, place.partition, offset))


def main() -> None:
    """Process orders until SIGTERM."""
    stopping, revoked = threading.Event(), threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())

    brokers = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
    instance = os.environ.get("ONCEOVER_INSTANCE", "0")
    producer = Producer(
        {
            "bootstrap.servers": brokers,
            "transactional.id": f"invoicer-{instance}",
            # Once librdkafka 2.16 has bootstrapped again after an outage,
            # send_offsets_to_transaction can block for ever.
            "metadata.recovery.strategy": "none",
        }
    )
    # Fences this instance's last life, and aborts what that left open.
    retrying(producer.init_transactions)

    consumer = Consumer(
        {
            "bootstrap.servers": brokers,
            "group.id": "invoicer",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "isolation.level": "read_committed",
        }
    )
    consumer.subscribe(["orders"], on_revoke=lambda *_: revoked.set())
    try:
        while not stopping.is_set():
            batch = poll_batch(consumer, revoked)
            if not batch:
                continue
            try:
                transact(consumer, producer, batch)
            except KafkaException as failure:
                if not failure.args[0].txn_requires_abort():
                    raise
                retrying(producer.abort_transaction)
                rewind(consumer)
    finally:
        consumer.close()


if __name__ == "__main__":
    main()
