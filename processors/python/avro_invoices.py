"""Reads orders and writes invoices in Avro, at least once."""

import os
import signal
import threading
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

ORDERS = SerializationContext("orders", MessageField.VALUE)
INVOICES = SerializationContext("invoices", MessageField.VALUE)


def invoice_for(order: object) -> dict[str, object]:
    """Price one order."""
    if not isinstance(order, dict):
        raise TypeError("an order must be a record")
    return {
        "order": order["id"],
        "customer": order["customer"],
        "total": Decimal(order["quantity"] * order["unit_cents"]).scaleb(-2),
        "issued_at": datetime.now(UTC),
    }


def fail_on(error: KafkaError | None, _: Message) -> None:
    """End the process before a write that failed is committed."""
    if error is not None:
        raise KafkaException(error)


def main() -> None:
    """Process orders until SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())

    registry = SchemaRegistryClient({"url": os.environ["SCHEMA_REGISTRY_URL"]})
    deserialize = AvroDeserializer(registry)
    schema = Path(__file__).with_name("invoice.avsc").read_text()
    serialize = AvroSerializer(registry, schema)

    brokers = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}
    producer = Producer({**brokers, "enable.idempotence": True})
    consumer = Consumer(
        {
            **brokers,
            "group.id": "invoicer",
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
        }
    )
    consumer.subscribe(["orders"])
    try:
        while not stopping.is_set():
            order = consumer.poll(0.1)
            if order is None or order.error() is not None:
                continue
            invoice = invoice_for(deserialize(order.value(), ORDERS))
            value = serialize(invoice, INVOICES)
            producer.produce("invoices", value, order.key(), on_delivery=fail_on)
            producer.flush()
            consumer.commit(message=order, asynchronous=False)
    finally:
        consumer.close()


if __name__ == "__main__":
    main()
