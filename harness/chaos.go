package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onceover-dev/onceover/reports"
)

const (
	defaultRate       = 100
	maxRate           = 1_000_000
	defaultFaultEvery = 2 * time.Second
	// saveEvery is the most work that a SIGKILL can take out of the results.
	saveEvery = 250 * time.Millisecond
)

// A Plan says how a chaos run spends its time.
type Plan struct {
	// For is how long it lasts; a soak counts from its first event. It may be left out if each spec has a Budget, or
	// Scenarios, which then counts those of all shards together.
	For time.Duration
	// Shard picks this run's part of the work. All shards need the same seed.
	Shard Shard

	// Soak keeps one processor under steady input and rolling faults, in place of exploring.
	Soak bool
	// Rate is a soak's events a second. The default is 100.
	Rate float64
	// FaultEvery is the least time from one of a soak's faults to the next. The default is 2 s.
	FaultEvery time.Duration

	// Earlier lists folders of results to compare with. Exploring replays their cases first.
	Earlier []string
	// Progress, if set, is told a few times a second how the run stands.
	Progress func(Status)
}

// A Status is how far a chaos run has got.
type Status struct {
	Processor string
	Elapsed   time.Duration
	// The counts are of all processors. In a soak, each round is a scenario.
	Scenarios, Faults, Violations int
	// Events and Lag are a soak's.
	Events, Lag int64
}

func (p Plan) completed(specs []Spec) (Plan, error) {
	switch {
	case len(specs) == 0:
		return p, errors.New("there is no processor to run")
	case p.For < 0 || p.FaultEvery < 0:
		return p, errors.New("a duration cannot be negative")
	case p.Soak && len(specs) > 1:
		return p, fmt.Errorf("a soak takes one processor, not %d", len(specs))
	case !p.Soak && (p.Rate != 0 || p.FaultEvery != 0):
		return p, errors.New("only a soak has a rate, or a time between faults")
	case p.Rate < 0 || p.Rate > maxRate || math.IsNaN(p.Rate):
		return p, fmt.Errorf("the rate is %v: give up to %d events a second", p.Rate, maxRate)
	case p.For == 0 && slices.ContainsFunc(specs, func(s Spec) bool { return s.Scenarios == 0 && s.Budget == 0 }):
		return p, errors.New("a chaos run needs an end: say how long it is for, or how many scenarios it has")
	}
	if budgets := convert(specs, func(s Spec) time.Duration { return s.Budget }); p.For == 0 && slices.Min(budgets) > 0 {
		longest := slices.Max(budgets)
		p.For = longest - min(longest/10, time.Minute) // the rest is for what is under way
	}
	p.Shard, p.Rate, p.FaultEvery = cmp.Or(p.Shard, Shard{1, 1}), cmp.Or(p.Rate, defaultRate), cmp.Or(p.FaultEvery, defaultFaultEvery)
	return p, p.Shard.check()
}

// Chaos runs processors for long. It explores ever new scenarios and keeps one
// shrunk case for each distinct violation, or it soaks one processor. A spec's
// Results folder gets the result as it grows, and its Budget cuts the run off.
//
// When ctx ends, the run is judged on what had finished. An error means that a
// spec or the set-up is wrong, or that the disk has refused the results; what had
// been found by then comes with it.
func Chaos(ctx context.Context, plan Plan, specs ...Spec) (reports.Run, error) {
	plan, err := plan.completed(specs)
	if err != nil {
		return reports.Run{}, err
	}
	var earlier reports.Run
	if len(plan.Earlier) > 0 {
		if earlier, err = gatherSaved(plan.Earlier); err != nil {
			return reports.Run{}, err
		}
	}
	c := &chaos{Plan: plan, began: time.Now()}
	for _, spec := range specs {
		if err := c.add(spec, earlier); err != nil {
			return reports.Run{}, err
		}
	}
	for _, m := range c.campaigns {
		if err := m.startCluster(ctx); err != nil && ctx.Err() == nil {
			return reports.Run{}, err
		}
	}
	c.began = time.Now()
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	stopWatching := c.watch()
	if plan.Soak {
		c.campaigns[0].during(ctx, c.campaigns[0].soak)
	} else {
		c.roam(ctx)
	}
	stopWatching()

	var results []reports.Result
	for _, m := range c.campaigns {
		if ctx.Err() != nil && !m.over {
			m.notice("interrupted", "the run was interrupted after %v, and is judged on what had finished", time.Since(c.began).Round(time.Second))
		}
		results = append(results, m.save(true))
	}
	run := reports.RunOf(results...)
	if run.Seconds = time.Since(c.began).Seconds(); len(plan.Earlier) > 0 {
		run.Compare(earlier)
	}
	return run, c.failure
}

// A chaos is one run of one shard.
type chaos struct {
	Plan
	began     time.Time
	campaigns []*campaign
	abort     context.CancelCauseFunc
	// uncounted is the time that a soak took to get ready.
	uncounted atomic.Int64

	mu      sync.Mutex
	current *campaign
	failure error
}

func (c *chaos) add(spec Spec, earlier reports.Run) error {
	e, err := newEngine(spec)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(c.campaigns, func(m *campaign) bool { return m.spec.Name == e.spec.Name && m.spec.Guarantee == e.spec.Guarantee }) {
		return fmt.Errorf("the processor %q is named twice: keep one, or give each a name of its own", e.spec.Name)
	}
	if c.Soak && e.spec.Input.none {
		return fmt.Errorf("%s reads no events, so it cannot be soaked in them: explore it", e.spec.Name)
	}
	m := &campaign{search: e.newSearch(false), chaos: c}
	m.journal, m.leisure = newJournal(e.spec, c.Shard, c.began), min(c.For/20, 2*time.Minute)
	for _, result := range earlier.Results {
		for _, v := range result.Violations {
			if result.Name == e.spec.Name && v.Case != "" {
				m.inherited = append(m.inherited, v.Case)
			}
		}
	}
	c.campaigns, c.current = append(c.campaigns, m), cmp.Or(c.current, m)
	return nil
}

func (c *chaos) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failure = cmp.Or(c.failure, err)
	c.abort(err)
}

// left is the time until the run is to end.
func (c *chaos) left() time.Duration {
	if c.For == 0 {
		return math.MaxInt64
	}
	return c.For - c.elapsed()
}

func (c *chaos) elapsed() time.Duration {
	return time.Since(c.began) - time.Duration(c.uncounted.Load())
}

// watch saves and reports the run until it is stopped. Every processor is on disk
// from the start, so that a killed run does not pass for lack of one.
func (c *chaos) watch() (stop func()) {
	for _, m := range c.campaigns {
		m.save(false)
	}
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause := saveEvery; ; {
			select {
			case <-done:
				return
			case <-time.After(pause):
			}
			began := time.Now()
			c.mu.Lock()
			current := c.current
			c.mu.Unlock()
			current.save(false)
			pause = max(saveEvery, 10*time.Since(began)) // a slow disk must not take the run's time
			if c.Progress != nil {
				c.Progress(c.status(current))
			}
		}
	})
	return func() { close(done); watching.Wait() }
}

func (c *chaos) status(current *campaign) Status {
	status := Status{Processor: current.spec.Name, Elapsed: c.elapsed()}
	for _, m := range c.campaigns {
		m.saving.Lock()
		saved := m.saved
		m.saving.Unlock()
		status.Scenarios, status.Violations = status.Scenarios+saved.Scenarios, status.Violations+len(saved.Violations)
		for _, tried := range saved.Tried {
			status.Faults += tried.Fired
		}
		if soak := saved.Soak; soak != nil && len(soak.Samples) > 0 {
			status.Events, status.Lag = soak.Events, soak.Samples[len(soak.Samples)-1].Lag
		}
	}
	return status
}
