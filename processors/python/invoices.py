"""The business logic that both processors share."""

import json


def invoice_for(order_json: bytes | None) -> bytes:
    """Price one order."""
    if order_json is None:
        raise ValueError("an order cannot be null")
    order = json.loads(order_json)
    invoice = {
        "order": order["id"],
        "customer": order["customer"],
        "total_cents": order["quantity"] * order["unit_cents"],
    }
    return json.dumps(invoice).encode()
