package properties

import (
	"slices"
	"strings"

	"github.com/onceover-dev/onceover/properties/history"
)

func abortedInputRead(e *evidence) string {
	aborted := slices.ContainsFunc(e.Faults, func(fault string) bool { return strings.HasPrefix(fault, "aborted-input ") })
	return when(aborted && e.anywhere(func(s *history.Step) bool { return e.readsEvent(s) && !s.Transactional }),
		"The processor reads its input read_uncommitted, so it also handled records of an aborted transaction. Set isolation.level=read_committed.")
}

func sentTwice(e *evidence) string {
	took := e.took()
	for i := 1; i < len(took); i++ {
		first, second := &e.Steps[took[i-1]], &e.Steps[took[i]]
		unsure := first.Fate != history.Answered || first.Fault != ""
		switch {
		case !unsure || first.Instance != second.Instance || e.between(took[i-1], took[i], e.readsEvent):
		case first.Class == history.Effect:
			return "The side effect took hold though it reported an error, and was tried again. Make it idempotent."
		case !first.Idempotent:
			return "A write was applied, its reply did not say so, and it was sent again without idempotence. Set enable.idempotence=true, and leave retries to the client."
		case !first.Transactional:
			return "The application gave up on a write whose outcome was unknown, and sent the record again as a new one. Leave retries to the idempotent client."
		}
	}
	return ""
}

func unfencedZombie(e *evidence) string {
	thaw := e.first(0, len(e.Steps), func(s *history.Step) bool { return s.Class == history.Thaw })
	if thaw < 0 {
		return ""
	}
	zombie := e.Steps[thaw].Instance
	return when(e.anywhere(func(s *history.Step) bool {
		return by(zombie, history.TxnOffsetCommit)(s) && s.Anonymous && s.Applied()
	}),
		"An instance that had lost its partitions still committed its transaction, because its offsets named no group member. Send the consumer's group metadata with them.")
}

func offsetsAstray(e *evidence) string {
	oneShort := slices.ContainsFunc(e.Positions, func(p history.Position) bool { return p.Committed >= 0 && p.Committed == p.End-1 })
	switch {
	case len(e.Input) > 0 && !e.anywhere(func(s *history.Step) bool { return s.Is(history.OffsetCommit, history.TxnOffsetCommit) }):
		return "No offset is ever committed, so each new instance starts from the beginning. Commit offsets, in the transaction that holds the output."
	case oneShort:
		return "The committed offset is that of the last record handled, so a restart reads it again. Commit that offset plus one."
	}
	return when(e.usesTransactions() && e.anywhere(func(s *history.Step) bool { return s.Class == history.OffsetCommit }),
		"The transaction committed the output, and the offset was to follow separately. Send the offsets to the transaction.")
}

// storedAgain is for a store, whose writes do not show what they hold. It looks
// for an event that was read twice, with a write after each reading.
func storedAgain(e *evidence) string {
	stores := func(s *history.Step) bool {
		return s.Class == history.Effect && s.Applied() &&
			slices.ContainsFunc(s.Records, func(r history.Record) bool { return r.Topic == e.output && r.Key == nil && r.Value == nil })
	}
	events := []int{e.Event}
	if e.expectation.Table {
		if e.Direction != Over {
			return ""
		}
		events = append(events, e.Blamed...)
	}
	for _, event := range events {
		if event != NoEvent && e.inTurn(e.reads(event), stores, e.reads(event), stores) {
			return "The store was written, the record was read again before its offset was committed, and the second write took hold too. " +
				"Make the write idempotent, or keep the record's ID in the same store, in the same write: a set in memory does not survive a restart."
		}
	}
	return ""
}

func readAgain(e *evidence) string {
	took := e.took()
	if len(took) < 2 || !e.anywhere(e.readsEvent) || e.Steps[took[0]].Transactional {
		return ""
	}
	if e.Steps[took[0]].Class == history.Effect {
		return "The side effect took hold, its record was read again before the offset was committed, and it took hold again. " +
			"Make the write idempotent, or keep the record's ID in the same store, in the same write."
	}
	return "The output was written, and its record was read again before the offset was committed. Write output and offset in one transaction."
}
