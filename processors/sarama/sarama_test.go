package sarama_test

import (
	"context"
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

func TestIsNotExactlyOnce(t *testing.T) {
	t.Parallel()
	result, err := harness.Explore(t.Context(), spec(properties.ExactlyOnce))
	if err != nil || len(result.Violations) == 0 || result.Violations[0].Kind != properties.Duplicated {
		t.Fatalf("want a duplicate, got %v\n%s", err, result)
	}
}
