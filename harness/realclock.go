package harness

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/onceover-dev/onceover/reports"
)

// exploreSideBySide is the search on the real clock. Scenarios mostly wait, so
// they all go in one round, and the likeliest begin before the slow run with
// several instances has ended.
func (s *search) exploreSideBySide(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var (
		surveying sync.WaitGroup
		together  *trial
		err       error
	)
	defer surveying.Wait()
	defer cancel()
	surveying.Go(func() { together, err = s.tryTogether(ctx) })

	var early []site
	if s.spec.Instances < 2 {
		early = planSweep([]*track{s.newTrack(s.alone, false)}, s.random).essential
	}
	if s.spec.Scenarios > 0 {
		early = early[:min(len(early), max(0, s.spec.Scenarios-2))]
	}
	rest := func(yield func(job) bool) {
		surveying.Wait()
		s.mu.Lock()
		var plan sweep
		if s.failure == nil && s.trouble == nil {
			s.trouble = s.surveyTogether(together, err)
		}
		if s.failure == nil && s.trouble == nil {
			plan = s.plan(len(s.tracks))
		}
		left := s.target - s.replayed - len(s.tracks) - len(early)
		s.mu.Unlock()
		if s.tracks == nil {
			return
		}
		essential := slices.DeleteFunc(plan.essential, func(at site) bool {
			return slices.ContainsFunc(early, func(other site) bool { return other.fault == at.fault })
		})
		bulk, bulkFaults := s.bulkJobs(ctx)
		// Some variants go ahead while the bulk run shows where its own faults belong.
		ahead := max(0, min(len(plan.variants), (left-len(essential))/3))
		later := mix(s.sweepJobs(plan.variants[ahead:]), s.sweepJobs(plan.repeats), s.laterSecondFaults(early), s.drawnJobs(ctx))
		first(concat(s.sweepJobs(essential), bulk, s.sweepJobs(plan.variants[:ahead]), bulkFaults, later), left)(yield)
	}
	s.found = cancel
	s.run(ctx, concat(s.sweepJobs(early), rest), true)
}

// laterSecondFaults builds on the first faults that have been played by the time it is asked.
func (s *search) laterSecondFaults(firsts []site) iter.Seq[job] {
	return func(yield func(job) bool) { s.secondFaultJobs(slices.Clone(firsts))(yield) }
}

// runBacklog plays on the real clock what stopped the virtual one. That takes
// seconds, so a few combinations of faults alone are not worth it.
func (s *search) runBacklog(ctx context.Context) {
	const rare = 20
	needed := slices.ContainsFunc(s.backlog, func(j job) bool { return j.from != nil && s.fired[classOf(j.from.fault)] == 0 })
	if !needed && len(s.backlog)*rare < s.scenarios {
		return
	}
	jobs := s.backlog[:min(len(s.backlog), realClockScenarios+len(s.essential))]
	s.backlog = s.backlog[len(jobs):]
	for i := range jobs {
		jobs[i].scenario, _ = jobs[i].scenario.shortened(longFault)
	}
	s.run(ctx, slices.Values(jobs), true)
}

func (s *search) noticeBacklog() {
	if len(s.backlog) > 0 && s.failure == nil {
		s.notice("not-played", "left out, for stopping the virtual clock: %s", reports.Count(len(s.backlog), "scenario"))
	}
}
