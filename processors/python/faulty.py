"""Writes one invoice for each order, and claims to do so at least once.

It commits before it flushes, so a crash between the two loses invoices.
"""

import os
import signal
import threading

from confluent_kafka import Consumer, Producer

from invoices import invoice_for


def main() -> None:
    """Process orders until SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())

    brokers = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
    instance = os.environ.get("ONCEOVER_INSTANCE", "0")
    common = {"bootstrap.servers": brokers, "client.id": f"invoicer-{instance}"}
    producer = Producer({**common, "enable.idempotence": True})
    consumer = Consumer(
        {
            **common,
            "group.id": "invoicer",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
        }
    )
    consumer.subscribe(["orders"])
    try:
        while not stopping.is_set():
            orders = [m for m in consumer.consume(10, 0.1) if m.error() is None]
            if not orders:
                continue
            for order in orders:
                invoice = invoice_for(order.value())
                producer.produce("invoices", key=order.key(), value=invoice)
            # The bug: produce only queues, so the flush belongs before the commit.
            consumer.commit(asynchronous=False)
            producer.flush()
    finally:
        consumer.close()


if __name__ == "__main__":
    main()
