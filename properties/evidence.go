package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// evidence is a history, seen from one finding. Steps go by their index, and
// "none" is -1.
type evidence struct {
	*history.History
	Finding
	// event is the input behind the finding, if known is set.
	event history.Record
	known bool
	// writes are the steps that tried to write the finding's record, or its key.
	writes  []int
	commits []commit

	output      string
	expectation *Expectation
}

func gather(h *history.History, v Violation) *evidence {
	e := &evidence{History: h, Finding: v.Findings[0], commits: commits(h), output: v.Output, expectation: v.expectation}
	if e.known = e.Event != NoEvent; e.known {
		e.event = h.Input[e.Event]
	}
	writes := e.writesRecord(e.Record)
	for at := range h.Steps {
		if !e.Absent && writes(&h.Steps[at]) {
			e.writes = append(e.writes, at)
		}
	}
	return e
}

// writesRecord is a test for a step that tries to write a record to the finding's output.
func (e *evidence) writesRecord(record history.Record) func(*history.Step) bool {
	mark := e.expectation.Mark(record)
	return func(step *history.Step) bool {
		return slices.ContainsFunc(step.Records, func(r history.Record) bool { return r.Topic == e.output && e.expectation.Mark(r) == mark })
	}
}

// first returns the first step in [from, to) that passes a test.
func (e *evidence) first(from, to int, test func(*history.Step) bool) int {
	for at := max(from, 0); at < min(to, len(e.Steps)); at++ {
		if test(&e.Steps[at]) {
			return at
		}
	}
	return -1
}

func (e *evidence) between(from, to int, test func(*history.Step) bool) bool {
	return e.first(from, to, test) >= 0
}

func (e *evidence) anywhere(test func(*history.Step) bool) bool {
	return e.between(0, len(e.Steps), test)
}

func by(instance int, classes ...history.Class) func(*history.Step) bool {
	return func(step *history.Step) bool { return step.Instance == instance && step.Is(classes...) }
}

func (e *evidence) anyWrite(test func(*history.Step) bool) bool {
	return slices.ContainsFunc(e.writes, func(at int) bool { return test(&e.Steps[at]) })
}

// readsEvent is a test for a fetch that delivers the finding's event, or any
// input if that is not known.
func (e *evidence) readsEvent(step *history.Step) bool { return e.reads(e.Event)(step) }

// reads is that test for any event.
func (e *evidence) reads(event int) func(*history.Step) bool {
	return func(step *history.Step) bool {
		if step.Class != history.Fetch || event == NoEvent {
			return step.Class == history.Fetch
		}
		input := e.Input[event]
		span, ok := step.Span(input.Home())
		return ok && span.From <= input.Offset && input.Offset < span.To
	}
}

// covering is the first commit that passes the event.
func (e *evidence) covering() (commit, bool) {
	for _, c := range e.commits {
		if e.known && c.Partition == e.event.Home() && c.To > e.event.Offset {
			return c, true
		}
	}
	return commit{}, false
}

// took lists the writes that a read_committed reader came to see.
func (e *evidence) took() []int {
	return slices.DeleteFunc(slices.Clone(e.writes), func(at int) bool {
		write := &e.Steps[at]
		if !write.Applied() || !write.Transactional {
			return !write.Applied()
		}
		end := e.first(at, len(e.Steps), func(s *history.Step) bool {
			return s.Instance == write.Instance && s.Class == history.EndTxn && s.Applied()
		})
		return end < 0 || e.Steps[end].Abort
	})
}

// readsState is a test for a fetch from a topic that the processor writes and
// commits no offsets for, which is how state is restored.
func (e *evidence) readsState(step *history.Step) bool {
	return step.Class == history.Fetch && slices.ContainsFunc(step.Spans, func(span history.Span) bool {
		return !slices.ContainsFunc(e.Positions, func(p history.Position) bool { return p.Topic == span.Topic })
	})
}

func (e *evidence) usesTransactions() bool {
	return e.anywhere(func(s *history.Step) bool { return s.Class == history.Produce && s.Transactional })
}
