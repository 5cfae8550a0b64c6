package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Judgement is what one history shows.
type Judgement struct {
	// Violations has the gravest kind first.
	Violations []Violation
	// Undecided says why a difference is neither legal nor a violation.
	Undecided string
	// Against is what the history was judged by.
	Against []*Expectation
}

// A Violation is all the findings of one kind in one output.
type Violation struct {
	Kind      Kind
	Output    string
	Guarantee Guarantee
	Findings  []Finding

	expectation *Expectation
}

// A Finding is one record that is wrong.
type Finding struct {
	// Record is what was expected, or what came unexpectedly.
	Record history.Record
	// Event is the index of the input behind it, or NoEvent.
	Event int
	// Want and Got count its copies.
	Want, Got int
	// Absent: no particular record was expected, only that the event has one.
	Absent bool
	// Partial: the event's other outputs arrived.
	Partial bool

	// Actual is a table's final value, and Direction how it is off.
	Actual    []byte
	Direction Direction
	// Blamed lists the events counted too often or too seldom, if that can be told.
	Blamed []int
}

// Has reports whether there is a violation of a kind.
func (j Judgement) Has(kind Kind) bool {
	return slices.ContainsFunc(j.Violations, func(v Violation) bool { return v.Kind == kind })
}

// Judge checks a history against what each output should hold.
func Judge(h *history.History, expectations []*Expectation) Judgement {
	t := &trial{History: h, judgement: Judgement{Against: expectations}}
	if h.Ending == history.Looping {
		t.report(expectations[0], CrashLoop, poison(h))
		return t.judgement
	}
	for _, e := range expectations {
		if e.Table {
			t.judgeTable(e)
		} else {
			t.judgeStream(e)
		}
	}
	t.judgeTogether(expectations)
	slices.SortStableFunc(t.judgement.Violations, func(a, b Violation) int {
		return slices.Index(gravity, a.Kind) - slices.Index(gravity, b.Kind)
	})
	if h.Ending == history.Interrupted {
		// What is there too often stays so; the rest may yet have come right.
		t.judgement.Violations = slices.DeleteFunc(t.judgement.Violations, func(v Violation) bool {
			return v.Kind == Lost || v.Kind == Stalled || v.expectation.Table
		})
		t.judgement.Undecided = ""
	}
	return t.judgement
}

// Complete reports whether waiting for more output can serve no purpose.
func Complete(h *history.History, expectations []*Expectation) bool {
	judgement := Judge(h, expectations)
	return judgement.Undecided == "" && !slices.ContainsFunc(judgement.Violations, func(v Violation) bool {
		return v.Kind == Lost || v.Kind == Stalled ||
			v.Kind == WrongAggregate && slices.ContainsFunc(v.Findings, func(f Finding) bool { return f.Direction != Over })
	})
}

// A trial is the judging of one history.
type trial struct {
	*history.History
	judgement Judgement
}

func (t *trial) report(e *Expectation, kind Kind, finding Finding) {
	violations := t.judgement.Violations
	i := slices.IndexFunc(violations, func(v Violation) bool { return v.Kind == kind && v.expectation == e })
	if i < 0 {
		i = len(violations)
		violations = append(violations, Violation{Kind: kind, Output: e.Output, Guarantee: e.Guarantee, expectation: e})
	}
	violations[i].Findings = append(violations[i].Findings, finding)
	t.judgement.Violations = violations
}

// poison is the first event that a looping processor never got past.
func poison(h *history.History) Finding {
	for i, event := range h.Input {
		if event.Offset >= max(0, h.Committed(event.Home())) {
			return Finding{Record: event, Event: i}
		}
	}
	return Finding{Event: NoEvent}
}
