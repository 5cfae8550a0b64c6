package properties

import "slices"

// judgeTogether checks that the outputs of one event, or of a whole run for a
// producer alone, appear equally often.
func (t *trial) judgeTogether(expectations []*Expectation) {
	type part struct {
		expectation *Expectation
		class, got  int
	}
	var parts []part
	most := map[int]int{}
	for _, e := range expectations {
		if !e.Together || e.Table {
			continue
		}
		counts := e.tally(t.Output[e.Output])
		for class, members := range e.classes {
			event := e.records[members[0]].Event
			if len(members) == 1 && (event != NoEvent || len(t.Input) == 0) {
				parts = append(parts, part{e, class, counts.all[class]})
				most[event] = max(most[event], counts.all[class])
			}
		}
	}
	for _, p := range parts {
		e, member := p.expectation, p.expectation.classes[p.class][0]
		want := most[e.records[member].Event]
		// A part that may appear only once is not short of a second copy.
		if !e.Guarantee.allowsDuplicates() {
			want = min(want, 1)
		}
		if finding := e.finding(member, want, p.got); p.got < want && !t.reported(e, finding) {
			finding.Partial = true
			t.report(e, Lost, finding)
		}
	}
}

// reported tells whether a record has been found missing already.
func (t *trial) reported(e *Expectation, missing Finding) bool {
	return slices.ContainsFunc(t.judgement.Violations, func(v Violation) bool {
		return v.expectation == e && slices.ContainsFunc(v.Findings, func(f Finding) bool {
			return f.Got == 0 && f.Event == missing.Event && e.Mark(f.Record) == e.Mark(missing.Record)
		})
	})
}
