package reports

import (
	"testing"

	"github.com/onceover-dev/onceover/properties/history"
)

func TestAResumptionIsToldOnce(t *testing.T) {
	at := func(class history.Class, instance int, offset int64) *history.Step {
		return &history.Step{Class: class, Instance: instance, Spans: []history.Span{{To: offset}}}
	}
	seen := lookups{}
	for i, c := range []struct {
		step  *history.Step
		stale bool
	}{
		{at(history.OffsetFetch, 1, 3), false},
		{at(history.OffsetFetch, 1, 3), true},
		{at(history.OffsetFetch, 2, 3), false},
		{at(history.OffsetFetch, 2, 4), false},
		{at(history.Fetch, 1, 5), false},
		{at(history.OffsetFetch, 1, 3), false},
	} {
		if seen.stale(c.step) != c.stale {
			t.Errorf("step %d: stale should be %v", i, c.stale)
		}
	}
}
