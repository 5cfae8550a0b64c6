package processors

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/taskpool"
	"github.com/onceover-dev/onceover/properties"
)

func taskPool() Processor {
	const handled = "handled"
	return Processor{About: "handles each poll in a worker pool, as side effects", Spec: harness.Spec{
		Name: "taskpool", Guarantee: properties.AtLeastOnce, Partitions: taskpool.Partitions,
		Run: func(ctx context.Context, env harness.Env) error {
			return taskpool.Run(ctx, func(task *kgo.Record) error { return env.Effect(handled, task.Key, task.Value) }, env.KgoOpts()...)
		},
		Input: harness.Records(taskpool.Input, rapid.Map(rapid.IntRange(0, 99999), func(n int) harness.Record {
			return harness.Record{Value: fmt.Appendf(nil, "task %d", n)}
		})),
		Outputs: []harness.Output{{Name: handled, Effect: true, Model: func(task harness.Record) []harness.Record { return []harness.Record{task} }}},
	}}
}
