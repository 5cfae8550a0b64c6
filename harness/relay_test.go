package harness_test

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
)

// relaying commits first, and takes each record through a topic of its own. It
// holds its input back for a time that depends on how long the commit took, or
// until it is asked to stop.
func relaying(hold func(commit time.Duration) time.Duration, last string) run {
	return func(ctx context.Context, env harness.Env) error {
		client, err := kgo.NewClient(append(env.KgoOpts(), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in", "relay"), kgo.DisableAutoCommit())...)
		if err != nil {
			return err
		}
		defer client.Close()
		for {
			records, err := delivery.Poll(ctx, client, 0)
			began := time.Now()
			if err == nil {
				err = client.CommitUncommittedOffsets(ctx)
			}
			if err != nil {
				return delivery.Stopped(ctx, err)
			}
			for _, record := range records {
				next := &kgo.Record{Topic: last, Value: record.Value}
				if record.Topic == "in" {
					next.Topic = "relay"
					select {
					case <-time.After(hold(time.Since(began))):
					case <-ctx.Done():
					}
				}
				if err := client.ProduceSync(context.WithoutCancel(ctx), next).FirstErr(); err != nil {
					return err
				}
			}
		}
	}
}

func TestWhatAStopFlushesIntoARelayIsJudgedAfterARestart(t *testing.T) {
	untilStopped := func(time.Duration) time.Duration { return 1000 * time.Hour }
	asLongAsTheCommit := func(commit time.Duration) time.Duration { return commit }
	same := func(event harness.Record) []harness.Record { return []harness.Record{{Value: event.Value}} }
	for name, c := range map[string]struct {
		processor run
		model     func(harness.Record) []harness.Record
		faults    []string
		want      string
	}{
		"slow after a fault":   {relaying(asLongAsTheCommit, "out"), same, []string{"delay before offset-commit 1 for 2s"}, "holds"},
		"held until the stop":  {relaying(untilStopped, "out"), same, nil, "holds"},
		"as its own reference": {relaying(untilStopped, "out"), nil, nil, "holds"},
		"dropped afterwards":   {relaying(untilStopped, "elsewhere"), same, nil, "lost"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withOutput(spec(properties.AtMostOnce, c.processor), harness.Output{Name: "out", Model: c.model})
			s.Topics = []harness.Topic{{Name: "relay"}, {Name: "elsewhere"}}
			scenario := harness.Scenario{Events: []harness.Record{{Value: []byte("a")}}, Faults: faults.MustParse(c.faults...)}
			result, err := harness.Replay(t.Context(), s, harness.Case{Scenario: scenario})
			if err != nil {
				t.Fatal(err)
			}
			if verdictOrKind(result) != c.want {
				t.Errorf("want %s, got\n%s", c.want, result)
			}
		})
	}
}
