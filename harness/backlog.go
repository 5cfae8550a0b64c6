package harness

import (
	"context"
	"slices"
	"time"
)

const (
	// mostStops bounds the bubbles that are abandoned before scenarios like
	// theirs go straight to the real clock. Each is a small leak.
	mostStops = 6
	// longestRealFault cuts the waits that only a virtual clock can afford.
	longestRealFault = time.Second
)

// stops holds the scenarios that wait for the real clock.
type stops struct {
	// count is by whether the scenario has several instances.
	count   map[bool]int
	backlog []job
}

// deferred puts a job in the backlog if it has stopped the clock, or is likely to.
func (s *search) deferred(j job, stopped *clockStopped) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	scaled := j.scenario.scaled()
	if stopped != nil {
		if s.stops.count == nil {
			s.stops.count = map[bool]int{}
		}
		s.stops.count[scaled]++
		s.noticeStop(*stopped, "some scenarios ran")
	} else if s.stops.count[scaled] < mostStops {
		return false
	}
	s.stops.backlog = append(s.stops.backlog, j)
	return true
}

// runBacklog plays one round of the deferred scenarios side by side.
func (s *search) runBacklog(ctx context.Context) {
	jobs := s.stops.backlog
	for i := range jobs {
		schedule := slices.Clone(jobs[i].scenario.Faults)
		for f := range schedule {
			schedule[f].For = min(schedule[f].For, longestRealFault)
		}
		jobs[i].scenario.Faults = schedule
	}
	s.run(ctx, slices.Values(jobs), max(realClockScenarios, len(s.unrun)), true)
}
