package properties

import (
	"fmt"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

func partOfGroup(e *evidence) string {
	if text := lateRequest(e); text != "" {
		return text
	}
	return when(e.Partial && !e.usesTransactions(), "Records that belong together were written one by one. Write them in one transaction.")
}

func weakAcks(e *evidence) string {
	return when(e.anyWrite(func(s *history.Step) bool { return s.Fate == history.Vanished || s.NoAcks && !s.Applied() }),
		"The output was sent with acks=0 or acks=1, so it counted as written before it was safe. Produce with acks=all.")
}

func abortedWrite(e *evidence) string {
	c, committed := e.covering()
	if !committed || !e.anyWrite(func(s *history.Step) bool { return s.Transactional }) {
		return ""
	}
	write := e.writes[len(e.writes)-1]
	instance := e.Steps[write].Instance
	switch {
	case !c.transactional:
		return "The output was in a transaction that did not commit, and the offset was committed outside it. Send the offsets to the transaction."
	case e.between(write, c.at, func(s *history.Step) bool { return by(instance, history.EndTxn)(s) && !s.Abort && s.Error != "" }):
		return "Committing the transaction failed, and the processor went on as if it had succeeded. On a failed commit, abort and go back to the committed offsets, or exit."
	}
	return when(e.between(write, c.at, func(s *history.Step) bool { return by(instance, history.EndTxn)(s) && s.Abort }),
		"The transaction was aborted, and the processor read on from where it was. After an abort, go back to the committed offsets.")
}

func failedWrite(e *evidence) string {
	c, committed := e.covering()
	for _, at := range e.writes {
		if write := &e.Steps[at]; committed && write.Error != "" && write.Instance == c.instance && at < c.at {
			return fmt.Sprintf("Writing the output failed (%s), and a later commit passed the record all the same. Retry or exit on a failed write; never commit past it.", write.Error)
		}
	}
	return ""
}

func skippedAtStart(e *evidence) string {
	for at := range e.Steps {
		step := &e.Steps[at]
		if span, ok := step.Span(e.event.Home()); e.known && ok && step.Class == history.OffsetFetch && span.To < 0 && step.Instance > 1 {
			c, committed := e.covering()
			if (!committed || c.at > at) && !e.between(at, len(e.Steps), e.readsEvent) {
				return "No offset had been committed yet, and the next instance started at the end of the log. Set auto.offset.reset=earliest."
			}
		}
	}
	return ""
}

func committedEarly(e *evidence) string {
	c, committed := e.covering()
	if !committed || c.transactional {
		return ""
	}
	read := e.first(0, c.at, func(s *history.Step) bool { return s.Instance == c.instance && e.readsEvent(s) })
	stoppedFirst := e.between(read, c.at, by(c.instance, history.Stop))
	crashed := e.between(c.at, len(e.Steps), by(c.instance, history.Crash, history.Exit))
	rebalancing := e.between(read, c.at, func(s *history.Step) bool {
		return s.Instance == c.instance && (s.Class == history.Join || s.Error == "REBALANCE_IN_PROGRESS")
	})
	const overtook = "A later record finished first, and its offset was committed while this one was unfinished. Commit only up to the oldest record still in progress."
	switch lastDone := e.lastWasDone(c); {
	// Committing the newest finished record and committing all that was polled look alike here.
	case lastDone && stoppedFirst && !crashed:
		return overtook + " While shutting down, flush before the last commit."
	case lastDone && rebalancing && !crashed:
		return overtook + " On revoke, too, commit only what is done."
	case lastDone:
		return overtook
	case stoppedFirst && !crashed:
		return "While shutting down, the processor committed the offset of a record whose output it had not written. Flush before the last commit."
	case rebalancing && !crashed:
		return "In a rebalance, the processor committed the offset of a record that it had polled and not handled. On revoke, commit only what is done."
	}
	return "The offset was committed before the output for it was acknowledged. Commit after the flush, or use a transaction."
}

// lastWasDone reports whether a commit was right for the last record that it
// covers, and passed the finding's event on the way there.
func (e *evidence) lastWasDone(c commit) bool {
	return !e.expectation.Table && slices.ContainsFunc(e.expectation.records, func(last Expected) bool {
		if last.Event == NoEvent || last.Event == e.Event || last.Absent {
			return false
		}
		input, writes := e.Input[last.Event], e.writesRecord(last.Record)
		return input.Home() == c.Partition && input.Offset == c.To-1 &&
			e.between(0, c.at, func(s *history.Step) bool { return s.Instance == c.instance && s.Applied() && writes(s) })
	})
}
