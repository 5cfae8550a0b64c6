package properties

import (
	"hash/maphash"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Mark stands for all the records that a rule takes for the same. Should two
// others ever share one, they would count as equal, which raises no false alarm.
type Mark uint64

var markSeed = maphash.MakeSeed()

// Mark is the same for as long as the process runs.
func (r Rule) Mark(record history.Record) Mark {
	if r.Table || r.Identity != "" || len(r.Ignore) > 0 || mayBeJSON(record.Key) || mayBeJSON(record.Value) {
		return Mark(maphash.String(markSeed, r.form(record)))
	}
	return spellingOf(record)
}

// spellingOf is the mark of a record that is its own form.
func spellingOf(record history.Record) Mark {
	var scratch [256]byte
	return Mark(maphash.Bytes(markSeed, appendBytes(scratch[:0], record)))
}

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
	// spellings spares parsing a JSON record each time that it comes.
	spellings map[Mark]Mark
	// late holds what was given up on, in this period and in the one before.
	late [2]map[Mark]int32

	expected, owed int
	broken         bool
}

// NewLedger takes the rule of an output that is not a table.
func NewLedger(rule Rule) *Ledger {
	return &Ledger{rule: rule, accounts: accounts{slots: make([]account, 64)}, round: 1, spellings: map[Mark]Mark{}, late: [2]map[Mark]int32{{}, {}}}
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

// find returns an empty account for a record that was never expected.
func (l *Ledger) find(record history.Record, spelling Mark) *account {
	if l.rule.Identity != "" {
		return l.accounts.slot(l.rule.Mark(record))
	}
	if entry := l.accounts.slot(spelling); entry.since != 0 {
		return entry
	}
	mark, known := l.spellings[spelling]
	if !known {
		// A field that is ignored gives each record a spelling of its own.
		if mark = l.rule.Mark(record); len(l.spellings) < l.accounts.used && len(l.rule.Ignore) == 0 {
			l.spellings[spelling] = mark
		}
	}
	return l.accounts.slot(mark)
}

// Observe enters output records.
func (l *Ledger) Observe(records ...history.Record) []Standing {
	standings := make([]Standing, 0, len(records))
	var spellings [warmMarks]Mark
	for some := range slices.Chunk(records, warmMarks) {
		for i := range some {
			spellings[i] = spellingOf(some[i])
		}
		l.accounts.warm(spellings[:len(some)])
		for i := range some {
			standings = append(standings, l.enter(l.find(some[i], spellings[i])))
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
	since := l.find(record, spellingOf(record)).since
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
