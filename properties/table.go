package properties

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// judgeTable compares the last value of each key. Caches may swallow updates
// and partitions interleave freely, so the values in between do not count.
func (t *trial) judgeTable(e *Expectation) {
	final := make([]history.Record, len(e.classes))
	strangers := map[string]history.Record{}
	var order []string
	for _, record := range t.Output[e.Output] {
		if class, known := e.classOf(record); known {
			final[class] = record
			continue
		}
		if _, seen := strangers[string(record.Key)]; !seen {
			order = append(order, string(record.Key))
		}
		strangers[string(record.Key)] = record
	}
	for _, key := range order {
		if record := strangers[key]; record.Value != nil {
			t.report(e, Unexpected, Finding{Record: record, Event: NoEvent, Got: 1})
		}
	}
	var progress *progress
	for class, updates := range e.classes {
		want := e.records[updates[len(updates)-1]]
		if want.Unfixed || e.sameValue(want.Value, final[class].Value) {
			continue
		}
		if progress == nil {
			progress = t.progress(e)
		}
		t.judgeKey(e, updates, final[class], progress)
	}
}

func (r Rule) sameValue(a, b []byte) bool {
	return (a == nil) == (b == nil) && (bytes.Equal(a, b) || markValue(a, r.Ignore) == markValue(b, r.Ignore))
}

// judgeKey judges a key whose final value is not the expected one.
func (t *trial) judgeKey(e *Expectation, updates []int, got history.Record, progress *progress) {
	series := e.series(updates)
	newest := series.updates[len(updates)-1]
	finding := e.finding(updates[len(updates)-1], 1, 1)
	finding.Actual, finding.Direction = got.Value, series.direction(got.Value)
	finding.Blamed = series.blame(got.Value, t.Input)
	unreached := slices.ContainsFunc(series.updates, func(u Expected) bool { return !progress.passed(u.Event) })
	stoppedShort := unreached && (len(progress.committed) > 0 || !progress.sawLast)
	// An excess from earlier waves does not stand in for the last wave's update.
	lastMissing := newest.InLastWave(t.History) && got.Wave != history.LastWave

	switch {
	case stoppedShort && (finding.Direction != Over || e.Guarantee.allowsDuplicates() && lastMissing):
		t.report(e, Stalled, finding)
	case e.Guarantee == ExactlyOnce, finding.Direction == Impossible:
		t.report(e, WrongAggregate, finding)
	case finding.Direction == Unknown && !progress.undisturbed():
		t.judgement.Undecided = fmt.Sprintf(
			"%s ended with %s for key %s where %s was expected, and its values do not move one way, so a loss cannot be told from a duplicate: "+
				"check it for exactly-once, or with events that only add", e.Output, Show(got.Value), Show(finding.Record.Key), Show(finding.Record.Value))
	case finding.Direction == Over && e.Guarantee.allowsDuplicates():
	case finding.Direction == Under && e.Guarantee.allowsLoss():
		if progress.owed(newest) && (progress.undisturbed() || got.Wave != history.LastWave) {
			t.report(e, WrongAggregate, finding)
		}
	default:
		t.report(e, WrongAggregate, finding)
	}
}
