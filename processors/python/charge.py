"""Charges the customer for each order, through a payment API.

With --idempotent each call carries the order's ID as its idempotency key, and
each order is charged exactly once. Without it, a retry charges it again.
"""

import json
import os
import signal
import sys
import threading
import time
from http.client import HTTPException
from urllib.request import Request, urlopen

from confluent_kafka import Consumer

from invoices import invoice_for

ATTEMPTS = 4
TIMEOUT_SECONDS = 2


def charge(invoice: bytes, idempotent: bool) -> None:
    """Call the API until it succeeds. If it never does, end the process."""
    headers = {
        "Content-Type": "application/json",
        "Authorization": f"Bearer {os.environ['PAYMENTS_TOKEN']}",
    }
    if idempotent:
        headers["Idempotency-Key"] = json.loads(invoice)["order"]
    request = Request(f"{os.environ['PAYMENTS_URL']}/charges", invoice, headers)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with urlopen(request, timeout=TIMEOUT_SECONDS) as reply:
                print("charged as", json.load(reply)["id"], flush=True)
        except (OSError, HTTPException):
            if attempt == ATTEMPTS:
                raise
            time.sleep(0.1 * attempt)
        else:
            return


def main() -> None:
    """Process orders until SIGTERM."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())

    consumer = Consumer(
        {
            "bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"],
            "group.id": "charger",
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
            charge(invoice_for(order.value()), "--idempotent" in sys.argv)
            consumer.commit(message=order, asynchronous=False)
    finally:
        consumer.close()


if __name__ == "__main__":
    main()
