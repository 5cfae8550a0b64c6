// The business logic that both processors share.

/**
 * Prices one order.
 * @param {import("kafkajs").KafkaMessage} message
 * @returns {import("kafkajs").Message}
 */
export function invoiceFor({ key, value }) {
  /** @type {{id: string, customer: string, quantity: number, unit_cents: number}} */
  const order = JSON.parse(String(value));
  const invoice = {
    order: order.id,
    customer: order.customer,
    total_cents: order.quantity * order.unit_cents,
  };
  return { key, value: JSON.stringify(invoice) };
}
