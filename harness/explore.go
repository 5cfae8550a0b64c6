package harness

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"slices"
	"sync"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	defaultScenarios   = 600
	realClockScenarios = 120
	// schedulesPerDraw shares the cost of a reference among several scenarios.
	schedulesPerDraw = 12
	bulkDrawn        = 60
	bulkListed       = 1000
	bulkSchedules    = 2
)

var sweepShape = shape{events: 9, waves: 3, distinct: true}

// A job is a scenario that is yet to be tried.
type job struct {
	scenario Scenario
	expect   func() ([]*properties.Expectation, error)
	// from is the sweep's site, for a job that is one.
	from *site
}

// A search is one check's way through its scenarios.
type search struct {
	*engine
	*tally
	random *rand.Rand
	// short stops after the essential faults.
	short  bool
	target int
	base   job
	// unrun holds the essential sites that are yet to be played to the end.
	unrun map[site]bool

	mu         sync.Mutex
	recoveries map[site][]history.Step
	stops      stops
	failure    *trial
	trouble    error
}

func (e *engine) newSearch(short bool) *search {
	return &search{
		engine: e, tally: newTally(), short: short, random: rand.New(rand.NewPCG(e.spec.Seed, 0)),
		unrun: map[site]bool{}, recoveries: map[site][]history.Step{},
	}
}

func (s *search) done(ctx context.Context) bool {
	return s.failure != nil || s.trouble != nil || ctx.Err() != nil
}

// explore tries scenarios until one fails, or the count or the time is used up.
func (s *search) explore(ctx context.Context) {
	if s.trouble = s.survey(ctx); s.done(ctx) {
		return
	}
	plan := planSweep(s.tracks, s.random)
	for _, essential := range plan.essential {
		s.unrun[essential] = true
	}
	switch s.target = s.spec.Scenarios; {
	case s.target > 0:
	case s.short:
		s.target = s.scenarios + len(plan.essential)
	case s.real:
		s.target = max(realClockScenarios, s.scenarios+len(plan.essential))
	case s.menu.Empty():
		s.target = defaultScenarios / 10
	default:
		s.target = defaultScenarios
	}
	left := func() int { return s.target - s.scenarios - len(s.stops.backlog) }
	if s.real {
		// Everything runs side by side here, so a further round costs as much again.
		s.run(ctx, concat(s.sweepJobs(plan.essential), mix(s.sweepJobs(plan.variants), s.sweepJobs(plan.repeats), s.drawnJobs(ctx))), left(), true)
		return
	}
	s.run(ctx, s.sweepJobs(plan.essential), left(), false)
	s.run(ctx, s.sweepJobs(plan.variants), left()*2/3, false)
	s.run(ctx, s.sweepJobs(plan.repeats), left()/3, false)
	s.run(ctx, s.secondFaultJobs(slices.Concat(plan.essential, plan.variants)), left()/2, false)
	s.run(ctx, s.drawnJobs(ctx), left(), false)
	s.runBacklog(ctx)
}

// run tries up to limit jobs, and keeps the earliest failure.
func (s *search) run(ctx context.Context, jobs iter.Seq[job], limit int, real bool) {
	if s.done(ctx) {
		return
	}
	earliest := limit
	inParallel(ctx, s.workers(real), real, first(jobs, limit), func(ctx context.Context, index int, j job) bool {
		t, err := s.tryJob(ctx, j, real)
		s.mu.Lock()
		defer s.mu.Unlock()
		if t != nil {
			s.record(j, t)
		}
		switch {
		case t.failed() && index < earliest:
			earliest, s.failure = index, t
		case err != nil && !errors.Is(err, errOutOfTime):
			s.trouble = cmp.Or(s.trouble, err)
		}
		return t.failed() || s.trouble != nil
	})
}

// tryJob returns no trial for a job that has to wait for the real clock.
func (s *search) tryJob(ctx context.Context, j job, real bool) (*trial, error) {
	if !real && s.deferred(j, nil) {
		return nil, nil
	}
	expectations, err := j.expect()
	var t *trial
	if err == nil {
		t, err = s.try(ctx, j.scenario, expectations, real)
	} else if _, isStop := errors.AsType[clockStopped](err); isStop {
		return nil, nil // these events have no reference, and others will do as well
	}
	if stopped, isStop := errors.AsType[clockStopped](err); isStop {
		s.deferred(j, &stopped)
		return nil, nil
	}
	return t, err
}

func (s *search) record(j job, t *trial) {
	if t.History.Ending == history.Interrupted && !t.failed() {
		s.overdue = s.overdue || t.Overdue
		return
	}
	s.count(t)
	for _, notice := range properties.OffsetNotices(t.History) {
		s.notice(notice.Kind, "%s", notice.Message)
	}
	if j.from != nil {
		delete(s.unrun, *j.from)
		if len(s.recoveries) < defaultScenarios {
			s.recoveries[*j.from] = recovery(t.History)
		}
	}
	if s.spec.Progress != nil {
		s.spec.Progress(s.scenarios, max(s.target, s.scenarios))
	}
	if t.Undecided != "" && !t.failed() {
		s.undecided = cmp.Or(s.undecided, t.Undecided)
	}
}

func (s *search) sweepJobs(sites []site) iter.Seq[job] {
	return func(yield func(job) bool) {
		for _, at := range sites {
			if !yield(job{s.scenario(s.base.scenario.Events, at.track.traits.Instances, at.fault), s.base.expect, &at}) {
				return
			}
		}
	}
}

// secondFaultJobs strikes again while the processor recovers from a first fault.
func (s *search) secondFaultJobs(firsts []site) iter.Seq[job] {
	firsts = slices.DeleteFunc(firsts, func(at site) bool { return len(s.recoveries[at]) == 0 })
	return func(yield func(job) bool) {
		for yielded := true; yielded; {
			yielded = false
			for _, at := range shuffledByRank(firsts, s.random) {
				steps := s.recoveries[at]
				var seconds []site
				for _, second := range s.menu.At(&steps[s.random.IntN(len(steps))], at.track.traits) {
					if s.menu.Allows([]faults.Fault{at.fault, second}, at.track.traits) {
						seconds = append(seconds, site{fault: second})
					}
				}
				if len(seconds) == 0 {
					continue
				}
				second := shuffledByRank(seconds, s.random)[0].fault
				if yielded = true; !yield(job{scenario: s.scenario(s.base.scenario.Events, at.track.traits.Instances, at.fault, second), expect: s.base.expect}) {
					return
				}
			}
		}
	}
}

// drawnJobs draws events and schedules without end. Each set of events is first
// tried without faults, and the first set is a large one.
func (s *search) drawnJobs(ctx context.Context) iter.Seq[job] {
	return func(yield func(job) bool) {
		for draw := 0; !s.spec.Input.none || !s.menu.Empty(); draw++ {
			scenarios, err := example(func(t *rapid.T) []Scenario { return s.drawScenarios(t, draw == 0) }, s.random.Uint64())
			if err == nil {
				err = checkSizes(scenarios[0].Events)
			}
			if err != nil {
				yield(job{expect: func() ([]*properties.Expectation, error) { return nil, err }})
				return
			}
			expect := sync.OnceValues(func() ([]*properties.Expectation, error) { return s.expect(ctx, scenarios[0]) })
			for _, scenario := range scenarios {
				if !yield(job{scenario: scenario, expect: expect}) {
					return
				}
			}
		}
	}
}

func (s *search) drawScenarios(t *rapid.T, bulk bool) []Scenario {
	size, schedules := drawShape(t), schedulesPerDraw
	if bulk {
		size.events, size.waves, schedules = max(bulkDrawn, min(s.spec.Input.listed(), bulkListed)), 2, bulkSchedules
	}
	events := s.spec.drawEvents(t, size)
	scenarios := []Scenario{s.scenario(events, s.tracks[0].traits.Instances)}
	for ; schedules > 0 && !s.menu.Empty(); schedules-- {
		scenarios = append(scenarios, s.drawSchedule(t, events))
	}
	return scenarios
}
