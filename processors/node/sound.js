// Writes one invoice for each order, at least once: an offset is committed only
// after every replica in sync has the invoices before it.

import { Kafka, Partitioners, logLevel } from "kafkajs";

import { invoiceFor } from "./invoices.js";

const brokers = process.env.KAFKA_BOOTSTRAP_SERVERS;
if (!brokers) throw new Error("KAFKA_BOOTSTRAP_SERVERS is not set");

const kafka = new Kafka({
  clientId: `invoicer-${process.env.ONCEOVER_INSTANCE ?? "0"}`,
  brokers: brokers.split(","),
  logLevel: logLevel.WARN,
});
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: "invoicer" });

// Left alone, a consumer that has given up would stay alive and idle.
consumer.on(consumer.events.CRASH, ({ payload }) => {
  if (!payload.restart) process.exit(1);
});

for (const signal of ["SIGTERM", "SIGINT"]) {
  process.once(signal, async () => {
    // This waits for the batch in hand, which still needs the producer.
    await consumer.disconnect();
    await producer.disconnect();
    process.exit(0);
  });
}

await producer.connect();
await consumer.connect();
await consumer.subscribe({ topics: ["orders"], fromBeginning: true });
await consumer.run({
  autoCommit: false,
  eachBatch: async ({ batch: { topic, partition, messages } }) => {
    const last = messages.at(-1);
    if (!last) return;
    const offset = String(BigInt(last.offset) + 1n);
    await producer.send({ topic: "invoices", acks: -1, messages: messages.map(invoiceFor) });
    await consumer.commitOffsets([{ topic, partition, offset }]);
  },
});
