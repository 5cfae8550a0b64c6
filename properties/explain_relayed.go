package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// relayedTwice looks for an event that was read twice, with a write to a topic
// between two stages after each reading.
func relayedTwice(e *evidence) string {
	if e.Direction != Over || e.usesTransactions() {
		return ""
	}
	relays := func(s *history.Step) bool {
		return s.Class == history.Produce && s.Applied() && slices.ContainsFunc(s.Records, func(r history.Record) bool {
			return string(r.Key) == string(e.Record.Key) && slices.ContainsFunc(e.Positions, func(p history.Position) bool { return p.Topic == r.Topic })
		})
	}
	for event := range e.Input {
		if e.inTurn(e.reads(event), relays, e.reads(event), relays) {
			return "Records were written to the repartition topic, their input was read again before its offset was committed, and both copies were counted. " +
				"Write records and offsets in one transaction: in Kafka Streams, set processing.guarantee=exactly_once_v2."
		}
	}
	return ""
}

// inTurn reports whether steps pass the tests one after another.
func (e *evidence) inTurn(tests ...func(*history.Step) bool) bool {
	at := 0
	for _, next := range tests {
		if at = e.first(at, len(e.Steps), next); at < 0 {
			return false
		}
	}
	return true
}
