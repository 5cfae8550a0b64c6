package processors

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/speed"
	"github.com/onceover-dev/onceover/properties"
)

func speedModel(movement harness.Record) []harness.Record {
	value, err := speed.OrZero(movement.Value)
	if err != nil {
		return nil
	}
	return []harness.Record{{Value: value}}
}

func speedSpec(name string, guarantee properties.Guarantee, shortestTime int, run func(context.Context, int, ...kgo.Opt) error) harness.Spec {
	return harness.Spec{
		Name: "speed/" + name, Guarantee: guarantee,
		Run: func(ctx context.Context, env harness.Env) error { return run(ctx, env.Index, env.KgoOpts()...) },
		Input: harness.JSON(speed.Input, rapid.Custom(func(t *rapid.T) speed.Movement {
			return speed.Movement{Distance: rapid.IntRange(10, 5000).Draw(t, "distance"), Time: rapid.IntRange(shortestTime, 9).Draw(t, "time")}
		})),
		Outputs: []harness.Output{{Name: speed.Output, Model: speedModel}},
	}
}

// The first two draw no zero time, to show that they fail without one.
func speeds() []Processor {
	return []Processor{
		{speedSpec("auto-commit", properties.AtLeastOnce, 1, speed.AutoCommit), properties.Lost, "commits what was polled every second, done or not"},
		{speedSpec("no-commit", properties.ExactlyOnce, 1, speed.NoCommit), properties.Duplicated, "never commits"},
		{speedSpec("transactional-poison", properties.ExactlyOnce, 0, speed.TransactionalPoison), properties.CrashLoop, "exits on a record that it cannot process"},
		{speedSpec("transactional", properties.ExactlyOnce, 0, speed.Transactional), "", "divides distance by time"},
	}
}
