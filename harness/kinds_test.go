package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

// A memory holds events until they give output.
type memory func(held []*kgo.Record, r *kgo.Record) (stillHeld, output []*kgo.Record)

func joining(held []*kgo.Record, r *kgo.Record) (_, _ []*kgo.Record) {
	if i := slices.IndexFunc(held, func(other *kgo.Record) bool { return slices.Equal(other.Key, r.Key) }); i >= 0 {
		return slices.Delete(held, i, i+1), out(r.Key)
	}
	return append(held, r), nil
}

func counting(window time.Duration) memory {
	return func(held []*kgo.Record, r *kgo.Record) (_, output []*kgo.Record) {
		if len(held) > 0 && r.Timestamp.Truncate(window).After(held[0].Timestamp) {
			held, output = nil, out(fmt.Appendf(nil, "%d: %d", held[0].Timestamp.Truncate(window).Unix(), len(held)))
		}
		return append(held, r), output
	}
}

type mistake int

const (
	noMistake mistake = iota
	commitsWhatIsHeld
	commitsFirst
)

// remembering commits up to the oldest event that it holds. It takes no heed of rebalances.
func remembering(take memory, wrong mistake, topics ...string) run {
	return func(ctx context.Context, env harness.Env) error {
		client, err := kgo.NewClient(append(env.KgoOpts(), kgo.ConsumerGroup("g"), kgo.ConsumeTopics(topics...), kgo.Balancers(kgo.RangeBalancer()), kgo.DisableAutoCommit())...)
		if err != nil {
			return err
		}
		defer client.Close()
		var held []*kgo.Record
		for {
			records, err := delivery.Poll(ctx, client, 0)
			if err != nil {
				return err
			}
			var output, marks []*kgo.Record
			for _, r := range records {
				var more []*kgo.Record
				held, more = take(held, r)
				output = append(output, more...)
			}
			for _, r := range records {
				mark := &kgo.Record{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, LeaderEpoch: -1}
				if i := slices.IndexFunc(held, func(h *kgo.Record) bool { return h.Topic == r.Topic }); i >= 0 && wrong != commitsWhatIsHeld {
					mark.Offset = held[i].Offset - 1
				}
				marks = append(marks, mark)
			}
			steps := []func() error{
				func() error { return client.ProduceSync(ctx, output...).FirstErr() },
				func() error { return client.CommitRecords(ctx, marks...) },
			}
			if wrong == commitsFirst {
				slices.Reverse(steps)
			}
			for _, step := range steps {
				if err := step(); err != nil {
					return err
				}
			}
		}
	}
}

func crashing(processor run, input harness.Input) harness.Spec {
	s := spec(properties.AtLeastOnce, processor)
	s.Input, s.Partitions, s.Instances, s.Faults, s.Scenarios = input, 1, 1, []string{"crash"}, 12
	return s
}

// keyedList has one event for each of n keys, which stride apart.
func keyedList(topic string, n, stride int) harness.Input {
	events := make([]harness.Record, n)
	for i := range events {
		events[i] = harness.Record{Key: fmt.Append(nil, i*stride%n), Value: []byte("{}")}
	}
	return harness.List(topic, events...)
}

func TestAJoinOfLargeFilesFindsPartners(t *testing.T) {
	input := harness.Merge(keyedList("in", 20_000, 1), keyedList("paid", 20_000, 7919))
	expect(t, crashing(remembering(joining, noMistake, "in", "paid"), input), reports.Holds)
	expect(t, crashing(remembering(joining, commitsWhatIsHeld, "in", "paid"), input), properties.Lost, "needs two events")
	expect(t, crashing(remembering(joining, commitsFirst, "in", "paid"), input), properties.Lost)
}

func TestAJoinWithoutKeysAsksForThem(t *testing.T) {
	byValue := func(held []*kgo.Record, r *kgo.Record) (_, _ []*kgo.Record) {
		r.Key = r.Value
		return joining(held, r)
	}
	var events []harness.Record
	for i := range 13 {
		events = append(events, harness.Record{Value: fmt.Append(nil, i)})
	}
	s := spec(properties.AtLeastOnce, remembering(byValue, commitsWhatIsHeld, "in", "paid"))
	s.Input, s.Faults = harness.Merge(harness.List("in", events...), harness.List("paid", events[1:]...)), []string{"none"}
	expect(t, s, reports.Inconclusive, "KeyedBy")

	asksForKeys := func(s harness.Spec, plan harness.Plan) {
		t.Helper()
		s.Results = t.TempDir()
		if run := chaos(t, plan, s); run.Verdict != reports.Inconclusive || !strings.Contains(run.Results[0].Reason, "KeyedBy") {
			t.Errorf("with %+v, got\n%s", plan, run)
		}
	}
	asksForKeys(s, harness.Plan{})
	asksForKeys(s, harness.Plan{Soak: true, Rate: 100})
	rig := harness.NewRig(t, s)
	mentions(t, failureOf(func(t harness.T) { rig.Check(t, rig.Scenarios().Example(1)) }), "KeyedBy")
}

func TestAWindowClosesUnderFaults(t *testing.T) {
	// Of a dozen events a second apart, only the last wave would close this one.
	window := counting(10 * time.Second)
	expect(t, crashing(remembering(window, noMistake, "in"), orders), reports.Holds, "produce")
	expect(t, crashing(remembering(window, commitsWhatIsHeld, "in"), orders), properties.Unexpected, "held only in memory")
	expect(t, crashing(remembering(window, commitsFirst, "in"), orders), properties.Lost)
}

func TestEachOfSeveralFilesGivesItsRareShapes(t *testing.T) {
	events := make([]harness.Record, 900)
	for i := range events {
		events[i].Value = fmt.Append(nil, i+1)
	}
	events[899].Value = []byte("garbage")
	s := crashing(nil, harness.Merge(harness.List("in", events...), harness.List("in", events[:800]...)))
	s.Run = transforming(delivery.AtLeastOnce, func(_ harness.Env, value []byte) ([]*kgo.Record, error) {
		return out(value), json.Unmarshal(value, new(int))
	})
	expect(t, s, properties.CrashLoop, "garbage")
}

func TestASlowRareBranchIsPutUnderFaults(t *testing.T) {
	retrying := func(inTransaction bool) harness.Spec {
		s := spec(properties.ExactlyOnce, func(ctx context.Context, env harness.Env) error {
			side, err := kgo.NewClient(env.KgoOpts()...)
			if err != nil {
				return err
			}
			defer side.Close()
			return transforming(delivery.ExactlyOnce, func(_ harness.Env, value []byte) ([]*kgo.Record, error) {
				if json.Valid(value) {
					return out(value), nil
				}
				time.Sleep(7 * time.Second)
				letter := &kgo.Record{Topic: "dlq", Value: value}
				if inTransaction {
					return []*kgo.Record{letter}, nil
				}
				return nil, side.ProduceSync(ctx, letter).FirstErr()
			})(ctx, env)
		})
		s.Input, s.Outputs, s.Faults, s.Scenarios = lines(t, 300), []harness.Output{{Name: "dlq"}}, []string{"crash"}, 25
		return s
	}
	expect(t, retrying(false), properties.Duplicated, "dlq received garbage")
	expect(t, retrying(true), reports.Holds)
}

func TestASlowRareBranchIsFoundBehindHeldOffsets(t *testing.T) {
	s := spec(properties.AtLeastOnce, func(ctx context.Context, env harness.Env) error {
		side, err := kgo.NewClient(env.KgoOpts()...)
		if err != nil {
			return err
		}
		defer side.Close()
		return remembering(func(held []*kgo.Record, r *kgo.Record) (_, _ []*kgo.Record) {
			if !json.Valid(r.Value) {
				time.Sleep(7 * time.Second)
				side.ProduceSync(ctx, &kgo.Record{Topic: "dlq", Value: r.Value}) // the mistake: it may have failed
			}
			return counting(3*time.Second)(held, r)
		}, noMistake, "in")(ctx, env)
	})
	s.Input, s.Outputs = lines(t, 300), []harness.Output{{Name: "dlq"}}
	s.Partitions, s.Instances, s.Faults, s.Scenarios = 1, 1, []string{"error"}, 20
	expect(t, s, properties.Lost, "dlq never received garbage")
}

func TestADateThatChangesAfterTheReferenceIsNamed(t *testing.T) {
	var starts atomic.Int64
	s := crashing(func(ctx context.Context, env harness.Env) error {
		day := min(starts.Add(1)/3, 1) // the two runs of the reference share one
		return transforming(delivery.AtLeastOnce, func(_ harness.Env, value []byte) ([]*kgo.Record, error) {
			return out(fmt.Appendf(nil, `{"order":%s,"day":%d}`, value, day)), nil
		})(ctx, env)
	}, orders)
	s.RealClock, s.Scenarios = true, 4
	expect(t, s, reports.Inconclusive, `Ignore: []string{"day"}`)
}
