package local

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// javaOptions favour a quick start and little memory: brokers are restarted often, and share the machine.
var javaOptions = []string{
	"-Xms96m", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true",
	"-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
}

// everyNode departs from Kafka's defaults only in time and size, and in what a lease does itself.
var everyNode = map[string]string{
	"controller.listener.names":      "CONTROLLER",
	"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
	"auto.create.topics.enable":      "false",
	"auto.leader.rebalance.enable":   "false",

	"broker.session.timeout.ms":    "6000",
	"broker.heartbeat.interval.ms": "500",
	"replica.fetch.wait.max.ms":    "100",
	"replica.fetch.backoff.ms":     "50",

	"group.initial.rebalance.delay.ms":                            "0",
	"group.consumer.assignment.interval.ms":                       "0",
	"offsets.topic.num.partitions":                                "6",
	"transactional.id.expiration.ms":                              "3600000",
	"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",

	// On a busy machine markers are slow, and a client that is told so waits for seconds.
	"add.partitions.to.txn.retry.backoff.max.ms": "5000",

	// Events carry old timestamps, by which Kafka would forget records and producers.
	"log.retention.ms": "-1",
	"log.roll.ms":      "100000000000000",
	"producer.id.expiration.check.interval.ms": "2000000000",

	"log.cleaner.backoff.ms":          "300",
	"log.cleaner.min.cleanable.ratio": "0.01",
	"log.cleaner.dedupe.buffer.size":  "4194304",
	"log.index.size.max.bytes":        "1048576",
	"log.segment.delete.delay.ms":     "1000",
	"log.initial.task.delay.ms":       "1000",
	"num.network.threads":             "2",
	"num.io.threads":                  "4",
}

// properties returns the text of a node's settings.
func (m *machines) properties(n *node) string {
	replicas, inSync := strconv.Itoa(len(m.brokers)), strconv.Itoa(min(2, len(m.brokers)))
	all := map[string]string{
		"node.id": strconv.Itoa(int(n.id)), "log.dirs": n.data(), "process.roles": "controller", "listeners": "CONTROLLER://{address}",
		"controller.quorum.voters":   fmt.Sprintf("%d@%s", m.controller.id, m.controller.address),
		"default.replication.factor": replicas, "offsets.topic.replication.factor": replicas, "transaction.state.log.replication.factor": replicas,
		"min.insync.replicas": inSync, "transaction.state.log.min.isr": inSync,
	}
	maps.Copy(all, everyNode)
	if n != m.controller {
		all["process.roles"], all["listeners"] = "broker", "PLAINTEXT://{address}"
		maps.Copy(all, m.settings)
	}
	escape := strings.NewReplacer("{address}", n.address, `\`, `\\`, "\n", `\n`)
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(all)) {
		fmt.Fprintf(&text, "%s=%s\n", name, ascii(escape.Replace(all[name])))
	}
	return text.String()
}

// ascii escapes what Java would read as Latin-1, such as a user's name in a path.
func ascii(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
