package harness

import (
	"maps"
	"slices"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

// books hold what a stint's outputs owe in this round, and what earlier rounds have left.
type books struct {
	*engine
	batch
	accounts []*account
	// sent is how many of the round's events have been counted.
	sent int
}

// An account is one output's part of the books.
type account struct {
	Output
	// ledger is nil for a table, and for an output that is read back whole.
	ledger *properties.Ledger
	// The round's records are those of a look from the index from, and read have been entered.
	from, read int
	// late holds the indexes of those that earlier rounds had given up on.
	late map[int]bool
	// rows holds, for a table, each key's expected and actual state from earlier rounds.
	rows map[string]row
}

type row struct {
	expected properties.Expected
	actual   *Record
}

func (o Output) onlyGrows() bool { return o.isTopic() || o.Effect }

func newBooks(e *engine) *books {
	b := &books{engine: e}
	for _, output := range e.spec.Outputs {
		a := &account{Output: output, late: map[int]bool{}, rows: map[string]row{}}
		if !output.rule().Table && output.onlyGrows() {
			a.ledger = properties.NewLedger(output.rule())
		}
		b.accounts = append(b.accounts, a)
	}
	return b
}

func (b *books) add(next *block, ends bool, waveOf func(int) int) []Record {
	for i, a := range b.accounts {
		if a.ledger != nil {
			a.ledger.Expect(next.marks[i]...)
		}
	}
	return b.batch.add(next, ends, waveOf)
}

// observe counts the events and the outputs that are new. The lag is the events that
// are neither committed nor, going by the share of output that is there, handled.
func (b *books) observe(h *history.History, sent int) (events, outputs, lag int) {
	events, b.sent = sent-b.sent, sent
	uncommitted, unanswered := 0, -1
	for _, position := range h.Positions {
		uncommitted += int(max(0, position.End-max(0, position.Committed)))
	}
	for _, a := range b.accounts {
		records := h.Output[a.Name]
		if outputs += max(0, len(records)-a.read); a.ledger == nil {
			a.read = len(records)
			continue
		}
		for _, standing := range a.ledger.Observe(records[min(a.read, len(records)):]...) {
			if standing == properties.Late {
				a.late[a.read] = true
			}
			a.read++
		}
		if expected, owed := a.ledger.Progress(); expected > 0 {
			unanswered = max(unanswered, 0, sent-len(b.events)*(expected-owed)/expected)
		}
	}
	if unanswered < 0 {
		unanswered = sent
	}
	return events, outputs, min(uncommitted, unanswered)
}

func (b *books) any(test func(*account) bool) bool { return slices.ContainsFunc(b.accounts, test) }

// broken reports whether an output has a record that no wait can put right.
func (b *books) broken() bool {
	return b.any(func(a *account) bool { return a.ledger != nil && a.ledger.Broken() })
}

// balanced reports whether the ledgers alone show all output to be there.
func (b *books) balanced() bool {
	return !b.any(func(a *account) bool {
		if a.ledger == nil {
			return true
		}
		_, owed := a.ledger.Progress()
		return owed > 0
	})
}

func (b *books) complete(h *history.History) (bool, error) {
	if b.balanced() || b.any(func(a *account) bool { return a.ledger != nil && a.ledger.Short() }) {
		return b.balanced(), nil
	}
	whole, expectations, err := b.whole(h)
	return err == nil && properties.Complete(whole, expectations), err
}

// judge leaves a round to the checkers only if the ledgers cannot pass it.
func (b *books) judge(h *history.History) (*history.History, properties.Judgement, error) {
	if b.balanced() && !b.broken() && h.Ending != history.Looping && !b.any(func(a *account) bool { return a.Ordered || a.Together }) {
		return h, properties.Judgement{}, nil
	}
	whole, expectations, err := b.whole(h)
	if err != nil {
		return h, properties.Judgement{}, err
	}
	return whole, properties.Judge(whole, expectations), nil
}

// whole makes a round a history that stands alone. What matters of earlier rounds
// is put in as output that was expected and has come, with the offset -1.
func (b *books) whole(h *history.History) (*history.History, []*properties.Expectation, error) {
	whole := *h
	whole.Input, whole.Output = slices.Clone(h.Input), map[string][]Record{}
	for i := range min(len(whole.Input), len(b.events)) {
		whole.Input[i].Key, whole.Input[i].Value = b.events[i].Key, b.events[i].Value // as they were before any encoding
	}
	var expectations []*properties.Expectation
	for i, a := range b.accounts {
		expected, err := a.expected(&b.batch, i)
		if err != nil {
			return nil, nil, err
		}
		var earlier, records []Record
		for n, record := range h.Output[a.Name] {
			if n >= a.from && !a.late[n] {
				records = append(records, record)
			}
		}
		if a.ledger != nil {
			earlier = a.echoed(expected, records)
			expected = append(expected, convert(earlier, func(r Record) properties.Expected { return properties.Expected{Record: r, Event: properties.NoEvent} })...)
		}
		for _, key := range slices.Sorted(maps.Keys(a.rows)) {
			if actual := a.rows[key].actual; actual != nil {
				earlier = append(earlier, *actual)
			}
		}
		whole.Output[a.Name] = append(earlier, records...)
		expectations = append(expectations, properties.Expect(b.ruleOf(a.Output), expected))
	}
	return &whole, expectations, nil
}

// echoed returns one of each record of an earlier round that this round's output
// repeats. Where this round expects it too, it matters only to order and togetherness.
func (a *account) echoed(expected []properties.Expected, records []Record) (earlier []Record) {
	rule, covered := a.rule(), map[properties.Mark]bool{}
	for _, record := range expected {
		covered[rule.Mark(record.Record)] = !a.Ordered && !a.Together
	}
	for _, record := range records {
		if mark := rule.Mark(record); !covered[mark] && a.ledger.Earlier(record) {
			covered[mark], record.Offset, record.Wave = true, -1, 0
			earlier = append(earlier, record)
		}
	}
	return earlier
}

// expected begins a table with each key's value from earlier rounds.
func (a *account) expected(b *batch, index int) (all []properties.Expected, _ error) {
	values := map[string][]byte{}
	for _, key := range slices.Sorted(maps.Keys(a.rows)) {
		if last := a.rows[key].expected; last.Event == properties.NoEvent {
			all, values[string(last.Key)] = append(all, last), last.Value
		}
	}
	updates, err := b.expected(index, a.Output, values)
	for i := range updates {
		updates[i].Unfixed = updates[i].Unfixed || len(a.rows) > 0 && a.rows[string(updates[i].Key)].expected.Unfixed
	}
	return append(all, updates...), err
}

// close ends a round that has passed. The outputs that are topics begin anew.
func (b *books) close(h *history.History, writeOff bool) error {
	for i, a := range b.accounts {
		if a.ledger == nil {
			if err := a.carry(&b.batch, i, h.Output[a.Name]); err != nil {
				return err
			}
		} else if a.ledger.Close(); writeOff {
			a.ledger.WriteOff()
		}
		if clear(a.late); a.isTopic() {
			a.read = 0
		}
		a.from = a.read
	}
	b.batch, b.sent = batch{}, 0
	return nil
}

func (a *account) carry(b *batch, index int, records []Record) error {
	updates, err := a.expected(b, index)
	for _, update := range updates {
		update.Event, update.Last = properties.NoEvent, false
		a.rows[string(update.Key)] = row{update, a.rows[string(update.Key)].actual}
	}
	for _, record := range records {
		record.Offset, record.Wave = -1, 0
		a.rows[string(record.Key)] = row{a.rows[string(record.Key)].expected, &record}
	}
	return err
}
