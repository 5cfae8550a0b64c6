package properties

import (
	"bytes"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Transaction is the writes and offsets of one instance up to an end-txn.
type Transaction struct {
	// Number counts from 1, over all instances.
	Number int
	// End is its last end-txn, applied or not, or -1 if it had none.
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
	// relays are the topics that the processor fetches from, besides its input.
	relays map[string]bool
}

// NewTracer prepares to follow the records of a violation's output.
func NewTracer(h *history.History, v Violation) *Tracer {
	t := &Tracer{Transactions: map[int]*Transaction{}, h: h, violation: v, commits: commits(h), relays: map[string]bool{}}
	for _, fetch := range h.Find(history.Fetch) {
		for _, span := range fetch.Spans {
			t.relays[span.Topic] = true
		}
	}
	for _, event := range h.Input {
		delete(t.relays, event.Topic)
	}
	delete(t.relays, v.Output)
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
		if t.Transactions[at] = transaction; step.Class == history.EndTxn {
			if transaction.End = at; step.Applied() {
				transaction.Committed = !step.Abort
				delete(open, step.Instance)
			}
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

// alike reports whether several events give a pair's record.
func (t *Tracer) alike(pair Pair) bool { return len(pair.Events) > 1 && !t.violation.IsTable() }

// Suspects lists a pair's events, the likeliest to blame first. Counts cannot tell which of
// several equal records is wrong: it is rather one not fetched just once, or fetched near a fault.
func (t *Tracer) Suspects(pair Pair) []int {
	if pair.Finding == nil || !t.alike(pair) {
		return pair.Events
	}
	events := map[history.Span]int{}
	for _, event := range pair.Events {
		events[history.Span{Partition: t.h.Input[event].Home(), From: t.h.Input[event].Offset}] = event
	}
	fetches, lead := map[int]int{}, map[int]int{}
	fault := 2 * len(t.h.Steps)
	for at, step := range slices.Backward(t.h.Steps) {
		if step.Fault != "" {
			fault = at
		}
		for _, span := range step.Spans {
			for offset := span.From; offset < span.To && step.Class == history.Fetch; offset++ {
				if event, ours := events[history.Span{Partition: span.Partition, From: offset}]; ours {
					fetches[event], lead[event] = fetches[event]+1, fault-at
				}
			}
		}
	}
	innocence := func(event int) int {
		if fetches[event] == 0 || fetches[event] > 1 && t.violation.Kind == Duplicated {
			return -1
		}
		return lead[event]
	}
	return slices.SortedStableFunc(slices.Values(pair.Events), func(a, b int) int { return innocence(a) - innocence(b) })
}

// A way is a record's steps, and those of them that may be its turn.
type way struct {
	steps, writes, ends []int
	// fetched is its last fetch, and passed the first commit beyond it, or -1.
	fetched, passed int
}

// Trace follows an event, or NoEvent, to a pair's output. For a table, every
// later write of the key is on the event's way.
func (t *Tracer) Trace(pair Pair, event int) Trace {
	w := t.follow(pair, event)
	steps := slices.Clone(w.steps)
	for _, at := range w.steps {
		if transaction := t.Transactions[at]; transaction != nil && transaction.End >= 0 {
			steps = append(steps, transaction.End)
		}
	}
	slices.Sort(steps)
	trace := Trace{Steps: slices.Compact(steps), Turn: -1}
	if turns := slices.Concat(t.turns(w), lastOf(trace.Steps)); pair.Finding != nil && len(turns) > 0 {
		trace.Turn = turns[0]
	}
	return trace
}

func (t *Tracer) follow(pair Pair, event int) way {
	e := &evidence{History: t.h, Finding: Finding{Event: event}, known: event != NoEvent, commits: t.commits}
	if e.known {
		e.event = t.h.Input[event]
	}
	w := way{fetched: -1, passed: -1}
	if passed, committed := e.covering(); committed {
		w.passed = passed.at
	}
	// holding has the instances that fetched it, and fresh those that have fetched nothing since.
	holding, fresh := map[int]bool{}, map[int]bool{}
	// owing has those that have written nothing for it since, which tells its write from equal ones.
	owing, alike := map[int]bool{}, t.alike(pair) && e.known
	// relayed has the partitions that it was passed on to, and not yet fetched from.
	relayed := map[history.Partition]bool{}
	var written, skipped, healed bool
	for at := range t.h.Steps {
		step := &t.h.Steps[at]
		healed = healed || step.Class == history.Heal
		pending := w.passed < 0 || at <= w.passed
		hop := t.hops(step, pair, holding[step.Instance] && pending, relayed)
		span, inPartition := step.Span(e.event.Home())
		beyond := e.known && inPartition && span.To > e.event.Offset && e.event.Offset >= 0
		_, writesIt := slices.BinarySearch(pair.writes, at)
		switch {
		case step.Class == history.Fetch:
			if fresh[step.Instance] = hop || e.known && e.readsEvent(step); !fresh[step.Instance] {
				continue
			}
			holding[step.Instance], owing[step.Instance], w.fetched = true, true, at
		case writesIt && alike && !fresh[step.Instance] && !owing[step.Instance]:
			continue
		case writesIt && (!e.known || len(holding) > 0), fresh[step.Instance] && t.storesBlindly(step):
			w.writes, written = append(w.writes, at), written || t.took(at)
			owing[step.Instance] = !t.took(at)
		case hop, fresh[step.Instance] && exchanges(step) && (step.Gist != "" || step.Fault != ""):
		case step.Is(history.OffsetCommit, history.TxnOffsetCommit) && beyond && (pending || fresh[step.Instance]):
		case step.Is(history.Crash, history.Exit) && holding[step.Instance] && (pending || !written):
			w.ends = append(w.ends, at)
		case step.Class == history.Stopped && holding[step.Instance] && (pending || !written) && !healed:
		case step.Class == history.OffsetFetch && beyond && !written && !skipped:
			skipped = true
		default:
			continue
		}
		w.steps = append(w.steps, at)
	}
	return w
}

// turns lists where a way may have gone wrong, the likeliest first.
func (t *Tracer) turns(w way) []int {
	taken := slices.DeleteFunc(slices.Clone(w.writes), func(at int) bool { return !t.took(at) })
	switch t.violation.Kind {
	case CrashLoop:
		return w.ends
	case Stalled:
		return nil
	case Reordered:
		return taken
	case Lost:
		var turns []int
		for _, at := range lastOf(slices.DeleteFunc(slices.Clone(w.writes), t.took)) {
			if !t.h.Steps[at].Applied() {
				turns = append(turns, at)
			} else {
				turns = append(turns, t.Transactions[at].End)
			}
		}
		// What befell it before it was fetched again did not lose it.
		turns = slices.DeleteFunc(slices.Concat(turns, lastOf(w.ends)), func(at int) bool { return at <= w.fetched })
		if w.passed >= 0 {
			turns = append(turns, w.passed)
		}
		return turns
	}
	return lastOf(taken)
}

// hops reports whether a step carries a pair's key into a repartition topic or a
// changelog, or is the next fetch from there.
func (t *Tracer) hops(step *history.Step, pair Pair, inHand bool, relayed map[history.Partition]bool) (hop bool) {
	if step.Class == history.Fetch {
		for _, span := range step.Spans {
			hop = hop || relayed[span.Partition]
			delete(relayed, span.Partition)
		}
	} else if step.Class == history.Produce && inHand && len(pair.Expected) > 0 {
		for _, record := range step.Records {
			if t.relays[record.Topic] && bytes.Equal(record.Key, pair.Expected[0].Key) {
				hop, relayed[record.Home()] = true, relayed[record.Home()] || step.Applied()
			}
		}
	}
	return hop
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
