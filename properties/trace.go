package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Transaction is the writes and offsets of one instance up to an end-txn.
type Transaction struct {
	// Number counts from 1, over all instances.
	Number int
	// End is the step that ended it, or -1 if its instance never did.
	End       int
	Committed bool
}

// A Tracer follows records through a history. Steps go by their index.
type Tracer struct {
	// Transactions holds the transaction of each step that is in one.
	Transactions map[int]*Transaction

	h         *history.History
	violation Violation
	commits   []commit
}

// NewTracer prepares to follow the records of a violation's output.
func NewTracer(h *history.History, v Violation) *Tracer {
	t := &Tracer{Transactions: map[int]*Transaction{}, h: h, violation: v, commits: commits(h)}
	open, count := map[int]*Transaction{}, 0
	for at := range h.Steps {
		step := &h.Steps[at]
		if step.Class == history.InitProducer && step.Applied() {
			delete(open, step.Instance)
		}
		if !step.Is(history.TxnOffsetCommit, history.EndTxn) && (step.Class != history.Produce || !step.Transactional) {
			continue
		}
		if open[step.Instance] == nil {
			if step.Class == history.EndTxn {
				continue // a repeat, or the end of one that holds nothing
			}
			count++
			open[step.Instance] = &Transaction{Number: count, End: -1}
		}
		transaction := open[step.Instance]
		if t.Transactions[at] = transaction; step.Class == history.EndTxn && step.Applied() {
			transaction.End, transaction.Committed = at, !step.Abort
			delete(open, step.Instance)
		}
	}
	return t
}

// A Trace is the way of one record.
type Trace struct {
	// Steps are its fetches, the writes of its output, the commits of its
	// offset, and the ends of instances that had it in hand.
	Steps []int
	// Turn is the one of them where it went wrong, or -1.
	Turn int
}

// Trace follows an event, or NoEvent, to a pair's output. For a table, every
// later write of the key is on the event's way.
func (t *Tracer) Trace(pair Pair, event int) Trace {
	e := &evidence{History: t.h, Finding: Finding{Event: event}, known: event != NoEvent, commits: t.commits}
	if e.known {
		e.event = t.h.Input[event]
	}
	passed, committed := e.covering()
	var steps, writes, ends, skips []int
	// holding has the instances that fetched it, and fresh those that have fetched nothing since.
	holding, fresh, written := map[int]bool{}, map[int]bool{}, false
	for at := range t.h.Steps {
		step := &t.h.Steps[at]
		span, inPartition := step.Span(e.event.Home())
		beyond := e.known && inPartition && span.To > e.event.Offset && e.event.Offset >= 0
		_, writesIt := slices.BinarySearch(pair.writes, at)
		switch {
		case step.Class == history.Fetch:
			if fresh[step.Instance] = e.known && e.readsEvent(step); !fresh[step.Instance] {
				continue
			}
			holding[step.Instance] = true
		case writesIt && (!e.known || len(holding) > 0), fresh[step.Instance] && t.storesBlindly(step):
			writes, written = append(writes, at), written || t.took(at)
		case step.Is(history.OffsetCommit, history.TxnOffsetCommit) && beyond && (!committed || at <= passed.at):
		case step.Is(history.Crash, history.Exit, history.Stopped) && holding[step.Instance] && !(written && committed && passed.at < at):
			ends = append(ends, at)
		case step.Class == history.OffsetFetch && beyond && !written && len(skips) == 0:
			skips = append(skips, at)
		default:
			continue
		}
		if steps = append(steps, at); t.Transactions[at] != nil && t.Transactions[at].End >= 0 {
			steps = append(steps, t.Transactions[at].End)
		}
	}
	slices.Sort(steps)
	trace := Trace{Steps: slices.Compact(steps), Turn: -1}
	if pair.Finding == nil {
		return trace
	}
	taken := slices.DeleteFunc(slices.Clone(writes), func(at int) bool { return !t.took(at) })
	turns := lastOf(taken)
	switch t.violation.Kind {
	case Lost:
		// An instance that stops at the end of the run, long after its commit, did not lose it.
		abrupt := slices.DeleteFunc(ends, func(at int) bool { return t.h.Steps[at].Class == history.Stopped })
		turns = slices.Concat(lastOf(slices.DeleteFunc(writes, t.took)), lastOf(abrupt))
		if committed {
			turns = append(turns, passed.at)
		}
	case CrashLoop:
		turns = ends
	case Stalled:
		turns = nil
	case Reordered:
		turns = taken
	}
	if turns = append(turns, lastOf(trace.Steps)...); len(turns) > 0 {
		trace.Turn = turns[0]
	}
	return trace
}

// took reports whether a read_committed reader came to see a write.
func (t *Tracer) took(at int) bool {
	return t.h.Steps[at].Applied() && (t.Transactions[at] == nil || t.Transactions[at].Committed)
}

// storesBlindly is a test for a write to a store, which does not show what it holds.
func (t *Tracer) storesBlindly(step *history.Step) bool {
	return step.Class != history.Produce && slices.ContainsFunc(step.Records, func(r history.Record) bool {
		return r.Topic == t.violation.Output && r.Key == nil && r.Value == nil
	})
}
