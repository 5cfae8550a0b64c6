package properties

import (
	"hash/maphash"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Mark stands for all the records that a rule takes for the same. Should two
// others ever share one, they would count as equal, which raises no false alarm.
type Mark uint64

var markSeed = maphash.MakeSeed()

// Mark is the same for as long as the process runs.
func (r Rule) Mark(record history.Record) Mark { return Mark(maphash.String(markSeed, r.form(record))) }

// A Standing is what a ledger makes of an output record.
type Standing int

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
	accounts map[Mark]account
	// spellings spares parsing a JSON record each time that it comes.
	spellings map[Mark]Mark
	// late holds what was given up on, in this period and in the one before.
	late [2]map[Mark]int32

	expected, owed int
	broken         bool
}

type account struct {
	owed    int32
	earlier bool
}

// NewLedger takes the rule of an output that is not a table.
func NewLedger(rule Rule) *Ledger {
	return &Ledger{rule: rule, accounts: map[Mark]account{}, spellings: map[Mark]Mark{}, late: [2]map[Mark]int32{{}, {}}}
}

// Expect adds a record to what is owed. It must come before its event is sent.
func (l *Ledger) Expect(mark Mark) {
	entry := l.accounts[mark]
	entry.owed++
	l.accounts[mark] = entry
	l.expected++
	l.owed++
}

func (l *Ledger) find(record history.Record) (mark Mark, entry account, known bool) {
	if l.rule.Identity != "" {
		mark = l.rule.Mark(record)
		entry, known = l.accounts[mark]
		return mark, entry, known
	}
	var scratch [256]byte
	spelling := Mark(maphash.Bytes(markSeed, appendBytes(scratch[:0], record)))
	if entry, known = l.accounts[spelling]; known {
		return spelling, entry, true
	}
	if mark, known = l.spellings[spelling]; !known {
		// A field that is ignored gives each record a spelling of its own.
		if mark = l.rule.Mark(record); len(l.spellings) < len(l.accounts) && len(l.rule.Ignore) == 0 {
			l.spellings[spelling] = mark
		}
	}
	entry, known = l.accounts[mark]
	return mark, entry, known
}

// Observe enters an output record.
func (l *Ledger) Observe(record history.Record) Standing {
	mark, entry, known := l.find(record)
	switch {
	case !known:
		l.broken = true
		return Stranger
	case entry.owed > 0:
		entry.owed--
		l.accounts[mark] = entry
		l.owed--
		return Due
	}
	for _, late := range [...]map[Mark]int32{l.late[1], l.late[0]} {
		if late[mark] > 0 {
			late[mark]--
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
	_, entry, _ := l.find(record)
	return entry.earlier
}

// Close ends a round. What is still owed may come late, until the second
// call of WriteOff from now.
func (l *Ledger) Close() {
	for mark, entry := range l.accounts {
		if entry.owed > 0 {
			l.late[0][mark] += entry.owed
		}
		if settled := (account{earlier: true}); entry != settled {
			l.accounts[mark] = settled
		}
	}
	l.expected, l.owed = 0, 0
}

// WriteOff keeps old losses from hiding new duplicates for ever.
func (l *Ledger) WriteOff() { l.late = [2]map[Mark]int32{{}, l.late[0]} }
