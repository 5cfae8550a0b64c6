package harness

import (
	"cmp"
	"context"
	"runtime"
	"time"
)

const (
	baseBudget = 2 * time.Minute
	// budgetRuns is how many first runs the default budget adds to its base.
	budgetRuns = 15
	// mostBudgets bounds how far the default budget is overdrawn for the essential faults.
	mostBudgets = 5
)

// startBudget ends ctx with the budget. A command's default budget is first set
// by stretchBudget, once there is a run to go by. That cannot foresee broker
// faults or a busy machine, so it waits for the faults that a verdict needs.
func (s *search) startBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.spec.Budget > 0 {
		return context.WithTimeout(ctx, s.spec.Budget)
	}
	ctx, cancel := context.WithCancel(ctx)
	if s.spec.Command == nil || s.spec.Scenarios > 0 {
		return ctx, cancel
	}
	var planned time.Duration
	began := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.budget = time.AfterFunc(time.Hour, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		spent := time.Since(began)
		if planned = cmp.Or(planned, spent); ctx.Err() == nil && s.unattempted() > 0 && spent < mostBudgets*planned {
			s.budget.Reset(time.Second)
			return
		}
		cancel()
	})
	return ctx, func() { cancel(); s.budget.Stop() }
}

func (e *engine) stretchBudget() {
	if e.budget == nil {
		return
	}
	// With few workers, or costly starts, the essential faults take many rounds.
	queued := max(3*e.habits.Duration/time.Duration(e.workers(true)), 2*e.habits.Cost.CPU/time.Duration(runtime.GOMAXPROCS(0)))
	e.budget.Reset(max(baseBudget+budgetRuns*e.habits.Duration, realClockScenarios*queued))
}
