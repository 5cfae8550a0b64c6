package harness_test

import (
	"bytes"
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/reports"
)

func TestAStartThatNeverConnectsIsNoStall(t *testing.T) {
	if t.Parallel(); testing.Short() {
		t.Skip("it waits on the real clock")
	}
	s := withOutput(soundSpec(), harness.Output{Name: "out", Model: func(event harness.Record) []harness.Record {
		return []harness.Record{{Value: bytes.ToUpper(event.Value)}}
	}})
	var starts atomic.Int32
	process := s.Run
	s.Run = func(ctx context.Context, env harness.Env) error {
		if starts.Add(1) > 1 {
			<-ctx.Done()
			return nil
		}
		return process(ctx, env)
	}
	s.RealClock, s.Instances, s.Faults, s.StartTimeout = true, 1, []string{"none"}, 15*time.Second
	expect(t, s, reports.Inconclusive, "had not connected")
}
