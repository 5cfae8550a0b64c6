package stage

import (
	"testing"
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

func TestOnlyTheFlushOfAStreamsCacheIsNoLag(t *testing.T) {
	const silence = 30 * time.Second
	fetch, write := history.Step{Class: history.Fetch}, history.Step{Class: history.Produce, At: silence}
	commit := func(at time.Duration) history.Step {
		return history.Step{Class: history.OffsetCommit, At: at, Spans: []history.Span{{To: 1}}}
	}
	for name, c := range map[string]struct {
		steps   []history.Step
		streams bool
		lag     time.Duration
	}{
		"a flush":          {[]history.Step{fetch, write, commit(silence)}, true, 0},
		"another client":   {[]history.Step{fetch, write, commit(silence)}, false, silence},
		"a slow record":    {[]history.Step{fetch, write, commit(silence + 5*time.Second)}, true, silence},
		"a timer's output": {[]history.Step{fetch, commit(time.Second), write, commit(silence)}, true, silence},
	} {
		if got := learnHabits(&history.History{Steps: c.steps}, proxy.Seen{Streams: c.streams}); got.Lag != c.lag || got.Hold != silence {
			t.Errorf("%s: the lag is %v, and the hold %v", name, got.Lag, got.Hold)
		}
	}
}
