package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Standing is what a ledger makes of an output record.
type Standing uint8

// The standings.
const (
	// Due: it was owed.
	Due Standing = iota
	// Late: an earlier round had given up on it.
	Late
	// Surplus: all that were expected like it have come already.
	Surplus
	// Stranger: none like it was ever expected.
	Stranger
)

// A Ledger checks one endless stream of output, round by round. It keeps no
// record, only a count for each mark.
type Ledger struct {
	rule     Rule
	accounts accounts
	round    uint32
	// late holds what was given up on, in this period and in the one before.
	late [2]map[Mark]int32

	expected, owed int
	broken         bool
}

// NewLedger takes the rule of an output that is not a table.
func NewLedger(rule Rule) *Ledger {
	return &Ledger{rule: rule, accounts: accounts{slots: make([]account, 64)}, round: 1, late: [2]map[Mark]int32{{}, {}}}
}

// Expect adds records to what is owed. It must come before their events are sent.
func (l *Ledger) Expect(marks ...Mark) {
	for some := range slices.Chunk(marks, warmMarks) {
		l.accounts.warm(some)
		for _, mark := range some {
			l.accounts.open(mark, l.round).owed++
		}
	}
	l.expected, l.owed = l.expected+len(marks), l.owed+len(marks)
}

// Observe enters output records.
func (l *Ledger) Observe(records ...history.Record) []Standing {
	standings := make([]Standing, 0, len(records))
	var marks [warmMarks]Mark
	for some := range slices.Chunk(records, warmMarks) {
		for i := range some {
			marks[i] = l.rule.Mark(some[i])
		}
		l.accounts.warm(marks[:len(some)])
		for _, mark := range marks[:len(some)] {
			standings = append(standings, l.enter(l.accounts.slot(mark)))
		}
	}
	return standings
}

func (l *Ledger) enter(entry *account) Standing {
	switch {
	case entry.since == 0:
		l.broken = true
		return Stranger
	case entry.owed > 0:
		entry.owed--
		l.owed--
		return Due
	}
	for _, late := range [...]map[Mark]int32{l.late[1], l.late[0]} {
		if late[entry.mark] > 0 {
			late[entry.mark]--
			return Late
		}
	}
	l.broken = l.broken || !l.rule.Guarantee.allowsDuplicates()
	return Surplus
}

// Progress counts the records that this round expects, and those yet to come.
func (l *Ledger) Progress() (expected, owed int) { return l.expected, l.owed }

// Short reports whether a record is missing that may not be lost.
func (l *Ledger) Short() bool { return l.owed > 0 && !l.rule.Guarantee.allowsLoss() }

// Broken reports whether a record has come that no wait can put right.
func (l *Ledger) Broken() bool { return l.broken }

// Earlier reports whether a round before this one expected such a record.
func (l *Ledger) Earlier(record history.Record) bool {
	since := l.accounts.slot(l.rule.Mark(record)).since
	return since != 0 && since < l.round
}

// Close ends a round. What is still owed may come late, until the second
// call of WriteOff from now.
func (l *Ledger) Close() {
	for i := 0; l.owed > 0; i++ {
		if entry := &l.accounts.slots[i]; entry.owed > 0 {
			l.late[0][entry.mark] += entry.owed
			l.owed, entry.owed = l.owed-int(entry.owed), 0
		}
	}
	l.expected = 0
	l.round++
}

// WriteOff keeps old losses from hiding new duplicates for ever.
func (l *Ledger) WriteOff() { l.late = [2]map[Mark]int32{{}, l.late[0]} }
