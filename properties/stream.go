package properties

import "github.com/onceover-dev/onceover/properties/history"

// tally counts an output's records by class.
type tally struct {
	all, last []int
	strangers []history.Record
}

func (e *Expectation) tally(records []history.Record) tally {
	counts := tally{all: make([]int, len(e.classes)), last: make([]int, len(e.classes))}
	for _, record := range records {
		class, known := e.classOf(record)
		if !known {
			counts.strangers = append(counts.strangers, record)
			continue
		}
		counts.all[class]++
		if record.Wave == history.LastWave {
			counts.last[class]++
		}
	}
	return counts
}

// judgeStream compares an output with what is expected as multisets.
func (t *trial) judgeStream(e *Expectation) {
	counts := e.tally(t.Output[e.Output])
	for _, record := range counts.strangers {
		t.report(e, Unexpected, Finding{Record: record, Event: NoEvent, Got: 1})
	}
	var short []int
	for class, members := range e.classes {
		switch got := counts.all[class]; {
		case got < len(members):
			short = append(short, class)
		case got > len(members) && !e.Guarantee.allowsDuplicates():
			t.report(e, Duplicated, e.finding(members[0], len(members), got))
		}
	}
	if len(short) > 0 {
		t.judgeMissing(e, counts, short)
	}
	if e.Ordered {
		t.judgeOrder(e)
	}
}

func (e *Expectation) finding(index, want, got int) Finding {
	expected := e.records[index]
	return Finding{Record: expected.Record, Event: expected.Event, Want: want, Got: got, Absent: expected.Absent}
}

func (t *trial) judgeMissing(e *Expectation, counts tally, short []int) {
	progress := t.progress(e)
	for class, members := range e.classes {
		if counts.all[class] >= len(members) {
			for _, member := range members {
				progress.markHandled(e.records[member].Event)
			}
		}
	}
	for _, class := range short {
		members, got := e.classes[class], counts.all[class]
		var passed, unreached, owed []int
		for _, member := range members {
			expected := e.records[member]
			if progress.passed(expected.Event) || expected.Held && !e.Guarantee.allowsLoss() && progress.readToEnd() {
				passed = append(passed, member)
			} else {
				unreached = append(unreached, member)
			}
			if e.Guarantee.allowsLoss() && progress.owed(e.records[member]) {
				owed = append(owed, member)
			}
		}
		if e.Guarantee.allowsLoss() {
			if e.owedArrived(t.History, owed, counts, class) {
				continue
			}
			passed = owed
		}
		// Among equal outputs, blame first the events that were never reached.
		if len(members)-got <= len(unreached) || e.Guarantee.allowsLoss() && len(unreached) > 0 {
			t.report(e, Stalled, e.finding(unreached[0], len(members), got))
		} else {
			t.report(e, Lost, e.finding(passed[0], len(members), got))
		}
	}
}

// owedArrived reports whether the copies that may not be lost are there. An
// equal output from before the last wave does not stand in for the last wave's.
func (e *Expectation) owedArrived(h *history.History, owed []int, counts tally, class int) bool {
	last := 0
	for _, member := range owed {
		if e.records[member].InLastWave(h) {
			last++
		}
	}
	return counts.all[class] >= len(owed) && counts.last[class] >= last
}
