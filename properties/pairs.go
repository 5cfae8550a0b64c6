package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Pair sets what an output should hold beside what it holds, for records that
// cannot be told apart, or for one key of a table.
type Pair struct {
	Expected []Expected
	Actual   []history.Record
	// Events lists the inputs behind it, with those to blame first.
	Events []int
	// Finding is what the violation holds against it, if anything.
	Finding *Finding
	// Agrees is false also for a difference that the guarantee allows.
	Agrees bool

	// writes are the steps that tried to write it.
	writes []int
}

// IsTable reports whether only the last value of each key counts.
func (v Violation) IsTable() bool { return v.expectation.Table }

// Pairs compares the whole of a violation's output. An event that should give
// nothing there has a pair with nothing on either side.
func Pairs(h *history.History, v Violation) []Pair {
	e := v.expectation
	pairs := make([]Pair, len(e.classes))
	strangers := map[Mark]int{}
	find := func(record history.Record) (int, bool) {
		if class, known := e.classOf(record); known {
			return class, true
		}
		class, known := strangers[e.Mark(record)]
		return class, known
	}
	byEvent := map[int]int{}
	for class, members := range e.classes {
		for _, member := range members {
			expected := e.records[member]
			if pairs[class].Expected = append(pairs[class].Expected, expected); expected.Event != NoEvent {
				pairs[class].Events = append(pairs[class].Events, expected.Event)
			}
			byEvent[expected.Event] = class
		}
	}
	_, causesUnknown := byEvent[NoEvent]
	for _, record := range h.Output[v.Output] {
		class, known := find(record)
		if !known {
			class, pairs = len(pairs), append(pairs, Pair{})
			strangers[e.Mark(record)] = class
		}
		pairs[class].Actual = append(pairs[class].Actual, record)
	}
	for event := range h.Input {
		if _, known := byEvent[event]; !known && (!causesUnknown || v.Kind == CrashLoop && v.Findings[0].Event == event) {
			byEvent[event], pairs = len(pairs), append(pairs, Pair{Events: []int{event}})
		}
	}
	for at := range h.Steps {
		for _, record := range h.Steps[at].Records {
			if record.Topic != v.Output {
				continue
			}
			if class, known := find(record); known && !slices.Contains(lastOf(pairs[class].writes), at) {
				pairs[class].writes = append(pairs[class].writes, at)
			}
		}
	}
	for i := range v.Findings {
		finding := &v.Findings[i]
		class, known := find(finding.Record)
		if finding.Absent || v.Kind == CrashLoop {
			class, known = byEvent[finding.Event]
		}
		if known && pairs[class].Finding == nil {
			pairs[class].Finding = finding
		}
	}
	for i := range pairs {
		pairs[i].settle(e)
	}
	return pairs
}

func lastOf[T any](list []T) []T { return list[max(0, len(list)-1):] }

func (p *Pair) settle(e *Expectation) {
	if p.Agrees = len(p.Expected) == len(p.Actual); e.Table {
		var want, got []byte
		for _, expected := range lastOf(p.Expected) {
			want = expected.Value
		}
		for _, actual := range lastOf(p.Actual) {
			got = actual.Value
		}
		p.Agrees = e.sameValue(want, got)
	}
	if p.Events = slices.Compact(p.Events); p.Finding != nil {
		suspects := []int{p.Finding.Event}
		if e.Table && len(p.Finding.Blamed) > 0 {
			suspects = p.Finding.Blamed
		}
		innocent := func(event int) int {
			if slices.Contains(suspects, event) {
				return 0
			}
			return 1
		}
		slices.SortStableFunc(p.Events, func(a, b int) int { return innocent(a) - innocent(b) })
	}
}
