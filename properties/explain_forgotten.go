package properties

import (
	"bytes"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

const keepState = "Commit only up to the oldest event that is still held, or save the state along with the offsets."

// partnerForgotten finds a join whose two sides were read by different instances.
func partnerForgotten(e *evidence) string {
	if !e.known || e.event.Key == nil || e.anywhere(e.readsState) {
		return ""
	}
	causes := e.expectation.Causes()
	for i, partner := range e.Input {
		if causes[i] || partner.Topic == e.event.Topic || !bytes.Equal(partner.Key, e.event.Key) {
			continue
		}
		if one, other := e.lastReader(e.Event), e.lastReader(i); one > 0 && other > 0 && one != other {
			return "The output needs two events, and they ended up with different instances: the first was committed while it was held only in memory. " + keepState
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

// lastReader is the instance that fetched an event last, or 0.
func (e *evidence) lastReader(event int) int {
	reads := e.reads(event)
	for at := len(e.Steps) - 1; at >= 0; at-- {
		if reads(&e.Steps[at]) {
			return e.Steps[at].Instance
		}
	}
	return 0
}
