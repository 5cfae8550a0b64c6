package properties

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
		member := p.expectation.classes[p.class][0]
		// Where loss is not allowed, a part that is wholly missing is reported already.
		reported := p.got == 0 && !p.expectation.Guarantee.allowsLoss()
		if want := most[p.expectation.records[member].Event]; p.got < want && !reported {
			finding := p.expectation.finding(member, want, p.got)
			finding.Partial = true
			t.report(p.expectation, Lost, finding)
		}
	}
}
