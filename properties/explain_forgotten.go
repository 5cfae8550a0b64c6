package properties

import (
	"bytes"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

const keepState = "Commit only up to the oldest event that is still held, or save the state along with the offsets."

// partnerForgotten finds a join whose two sides were read by different instances.
func partnerForgotten(e *evidence) string {
	if !e.known || e.event.Key == nil || len(e.writes) > 0 || e.anywhere(e.readsState) {
		return ""
	}
	causes := e.expectation.Causes()
	for i, partner := range e.Input {
		if causes[i] || partner.Topic == e.event.Topic || !bytes.Equal(partner.Key, e.event.Key) {
			continue
		}
		readBoth := func(s *history.Step) bool { return e.readsEvent(s) && e.hasRead(s.Instance, i) }
		if e.anywhere(e.reads(i)) && !e.anywhere(readBoth) {
			return "The output needs two events, and no instance read both: the first was committed while it was held only in memory. " + keepState
		}
	}
	return ""
}

// earlierEventsForgotten finds output that was worked out from part of a partition.
func earlierEventsForgotten(e *evidence) string {
	if len(e.writes) == 0 || e.anywhere(e.readsState) {
		return ""
	}
	writer := e.Steps[e.writes[0]].Instance
	resumed := e.between(0, e.writes[0], func(s *history.Step) bool {
		return by(writer, history.OffsetFetch)(s) && slices.ContainsFunc(s.Spans, func(span history.Span) bool { return span.To > 0 })
	})
	return when(resumed, "The instance that wrote it resumed after earlier events, and restored no state from Kafka. "+
		"If the output depends on those, as a window's does, they were committed while held only in memory. "+keepState)
}

func (e *evidence) hasRead(instance, event int) bool {
	return e.anywhere(func(s *history.Step) bool { return s.Instance == instance && e.reads(event)(s) })
}
