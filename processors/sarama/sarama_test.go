package sarama_test

import (
	"context"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/sarama"
	"github.com/onceover-dev/onceover/properties"
)

func spec(guarantee properties.Guarantee) harness.Spec {
	return harness.Spec{
		Run:       func(ctx context.Context, env harness.Env) error { return sarama.Run(ctx, env.Brokers, env.Dial) },
		Input:     harness.JSON("lines", rapid.StringMatching(`[a-z]{8}`)),
		Output:    "loud-lines",
		Guarantee: guarantee,
	}
}

func TestIsAtLeastOnce(t *testing.T) {
	t.Parallel()
	harness.Check(t, spec(properties.AtLeastOnce))
}

// A second bubble would meet the channels that the first left in sarama's pool.
func TestSeveralScenariosShareAProcess(t *testing.T) {
	t.Parallel()
	rig := harness.NewRig(t, spec(properties.AtLeastOnce))
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() {
			if h := rig.Run(t, harness.Scenario{Events: []harness.Record{{Value: []byte("a")}}}); len(h.Output["loud-lines"]) != 1 {
				t.Errorf("got %v", h.Output)
			}
		})
	}
	runs.Wait()
}

func TestIsNotExactlyOnce(t *testing.T) {
	t.Parallel()
	result, err := harness.Explore(t.Context(), spec(properties.ExactlyOnce))
	if err != nil || len(result.Violations) == 0 || result.Violations[0].Kind != properties.Duplicated {
		t.Fatalf("want a duplicate, got %v\n%s", err, result)
	}
}
