package harness_test

import (
	"context"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

// purging passes events through a topic of its own, and deletes there what it has committed.
func purging(ctx context.Context, env harness.Env) error {
	client, err := kgo.NewClient(append(env.KgoOpts(), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in", "between"), kgo.DisableAutoCommit())...)
	if err != nil {
		return err
	}
	defer client.Close()
	next := map[string]string{"in": "between", "between": "out"}
	for err == nil {
		fetches := client.PollFetches(ctx)
		err = fetches.Err()
		var done kadm.Offsets
		for record := range fetches.RecordsAll() {
			err = errors.Join(err, client.ProduceSync(ctx, &kgo.Record{Topic: next[record.Topic], Value: record.Value}).FirstErr())
			if record.Topic == "between" {
				done.AddOffset(record.Topic, record.Partition, record.Offset+1, -1)
			}
		}
		if err == nil {
			err = client.CommitRecords(ctx, fetches.Records()...)
		}
		if err == nil {
			_, err = kadm.NewClient(client).DeleteRecords(ctx, done)
		}
	}
	return err
}

func TestAProcessorThatPurgesItsRepartitionTopic(t *testing.T) {
	s := spec(properties.AtLeastOnce, purging)
	s.Topics, s.Faults, s.Instances, s.Scenarios = []harness.Topic{{Name: "between"}}, []string{"crash"}, 1, 30
	expect(t, s, reports.Holds)
	s.Guarantee = properties.ExactlyOnce
	expect(t, s, properties.Duplicated)
}
