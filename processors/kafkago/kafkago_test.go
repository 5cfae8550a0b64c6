package kafkago_test

import (
	"context"
	"testing"

	"github.com/segmentio/kafka-go"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/kafkago"
	"github.com/onceover-dev/onceover/properties"
)

func spec(acks kafka.RequiredAcks) harness.Spec {
	return harness.Spec{
		Run: func(ctx context.Context, env harness.Env) error {
			return kafkago.Run(ctx, kafkago.Config{Brokers: env.Brokers, Dial: env.Dial, Acks: acks})
		},
		Input:     harness.JSON("lines", rapid.StringMatching(`[a-z]{8}`)),
		Output:    "loud-lines",
		Guarantee: properties.AtLeastOnce,
	}
}

func TestHoldsWithAllAcks(t *testing.T) { harness.Check(t, spec(kafka.RequireAll)) }

func TestLosesWithTheDefaultAcks(t *testing.T) {
	result, err := harness.Explore(t.Context(), spec(kafka.RequireNone))
	if err != nil || len(result.Violations) == 0 || result.Violations[0].Kind != properties.Lost {
		t.Fatalf("want a loss, got %v\n%s", err, result)
	}
}
