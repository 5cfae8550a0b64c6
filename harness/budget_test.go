package harness

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/onceover-dev/onceover/harness/internal/stage"
	"github.com/onceover-dev/onceover/properties/history"
)

func TestTheDefaultBudgetWaitsForTheEssentialFaults(t *testing.T) {
	for _, c := range []struct{ given, tried, want time.Duration }{
		{tried: time.Minute, want: baseBudget},
		{tried: 3*time.Minute - time.Millisecond, want: 3 * time.Minute},
		{tried: time.Hour, want: mostBudgets * baseBudget},
		{given: time.Minute, tried: time.Hour, want: time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := (&engine{spec: Spec{Command: new(Command), Budget: c.given}, habits: new(stage.Habits)}).newSearch(false)
			kill := class{"broker-kill", history.Produce}
			s.essential[kill] = true
			began := time.Now()
			ctx, cancel := s.startBudget(t.Context())
			defer cancel()
			s.stretchBudget()
			defer time.AfterFunc(c.tried, func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.attempted[kill] = true
			}).Stop()
			if <-ctx.Done(); time.Since(began) != c.want {
				t.Errorf("with %+v, it ended after %v", c, time.Since(began))
			}
		})
	}
}
