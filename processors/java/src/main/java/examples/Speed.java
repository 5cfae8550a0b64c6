package examples;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.FloatSerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Turns movements into speeds with the plain clients, one transaction for each. */
public final class Speed {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Executor ELSEWHERE =
      CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS);

  private record Movement(int distance, int time) {
    float speed() {
      return time == 0 ? 0 : distance / time;
    }
  }

  private Speed() {}

  private static KafkaConsumer<String, String> consumer(String brokers) {
    return new KafkaConsumer<>(
        Map.of(
            ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, brokers,
            ConsumerConfig.GROUP_ID_CONFIG, "speed",
            ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest",
            ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false,
            ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed",
            ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 1),
        new StringDeserializer(),
        new StringDeserializer());
  }

  private static KafkaProducer<String, Float> producer(String brokers, String transactionalId) {
    return new KafkaProducer<>(
        Map.of(
            ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, brokers,
            ProducerConfig.TRANSACTIONAL_ID_CONFIG, transactionalId),
        new StringSerializer(),
        new FloatSerializer());
  }

  private static void run(String brokers, String transactionalId, AtomicBoolean stopping)
      throws IOException {
    try (KafkaConsumer<String, String> consumer = consumer(brokers);
        KafkaProducer<String, Float> producer = producer(brokers, transactionalId)) {
      producer.initTransactions();
      consumer.subscribe(List.of("movement-reported-events"));
      while (!stopping.get()) {
        ConsumerRecords<String, String> polled = consumer.poll(Duration.ofMillis(200));
        if (polled.isEmpty()) {
          continue;
        }
        producer.beginTransaction();
        for (ConsumerRecord<String, String> event : polled) {
          Movement movement = JSON.readValue(event.value(), Movement.class);
          float speed = CompletableFuture.supplyAsync(movement::speed, ELSEWHERE).join();
          producer.send(new ProducerRecord<>("speed-values", speed));
        }
        producer.sendOffsetsToTransaction(polled.nextOffsets(), consumer.groupMetadata());
        producer.commitTransaction();
      }
    }
  }

  /**
   * Takes its transactional ID as the argument. Any failure ends it: the next start aborts what was
   * left open, and resumes at the committed offsets.
   */
  public static void main(String[] args) throws IOException {
    AtomicBoolean stopping = new AtomicBoolean();
    CompletableFuture<Void> closed = new CompletableFuture<>();
    Runnable stop =
        () -> {
          stopping.set(true);
          closed.join();
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stop));
    try {
      run(System.getenv("KAFKA_BOOTSTRAP_SERVERS"), args[0], stopping);
    } finally {
      closed.complete(null);
    }
  }
}
