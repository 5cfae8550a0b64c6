package processors_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/processors/serde"
	"github.com/onceover-dev/onceover/processors/speed"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

func named(t testing.TB, name string) processors.Processor {
	t.Helper()
	p, err := processors.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func shown(records []harness.Record) string {
	var texts []string
	for _, record := range records {
		texts = append(texts, properties.ShowRecord(record))
	}
	return strings.Join(texts, ", ")
}

// oneByOne sends each value in a wave of its own.
func oneByOne(values ...string) (events []harness.Record) {
	for wave, value := range values {
		events = append(events, harness.Record{Value: []byte(value), Wave: wave})
	}
	return events
}

// lives runs each processor for one life, and then nothing.
func lives(runs ...func(context.Context, int, ...kgo.Opt) error) func(context.Context, harness.Env) error {
	var started atomic.Int32
	return func(ctx context.Context, env harness.Env) error {
		if life := int(started.Add(1)); life <= len(runs) {
			return runs[life-1](ctx, env.Index, env.KgoOpts()...)
		}
		<-ctx.Done()
		return nil
	}
}

func TestSpeedExamples(t *testing.T) {
	var movements []string
	for _, m := range [][2]int{{10, 5}, {20, 20}, {0, 0}, {40, 10}, {50, 5}} {
		movements = append(movements, fmt.Sprintf(`{"distance":%d,"time":%d}`, m[0], m[1]))
	}
	type run = func(context.Context, int, ...kgo.Opt) error
	for name, example := range map[string]struct {
		lives  []run
		output string
		offset int64
		exits  int
	}{
		"auto-commit dies with offset 3": {[]run{speed.AutoCommit}, "2.0, 1.0", 3, 1},
		"auto-commit after a restart":    {[]run{speed.AutoCommit, speed.AutoCommit}, "2.0, 1.0, 4.0, 10.0", 5, 1},
		"no-commit after two lives":      {[]run{speed.NoCommit, speed.NoCommit}, "2.0, 1.0, 2.0, 1.0", -1, 2},
		"poison kills each restart":      {[]run{speed.TransactionalPoison, speed.TransactionalPoison, speed.TransactionalPoison}, "2.0, 1.0", 2, 3},
		"transactional takes over":       {[]run{speed.TransactionalPoison, speed.Transactional}, "2.0, 1.0, 0, 4.0, 10.0", 5, 1},
	} {
		t.Run(name, func(t *testing.T) {
			spec := named(t, "speed/transactional").Spec
			spec.Partitions = 1
			// The first start only shows whether it opens sockets.
			spec.Run = lives(append([]run{speed.Transactional}, example.lives...)...)
			h := harness.NewRig(t, spec).Run(t, harness.Scenario{Events: oneByOne(movements...)})
			equal(t, "output", shown(h.Output[speed.Output]), example.output)
			equal(t, "offset", h.Committed(history.Partition{Topic: speed.Input}), example.offset)
			exits := h.Find(history.Exit)
			equal(t, "exits", len(exits), example.exits)
			for _, exit := range exits {
				equal(t, "reason", exit.Error, speed.ErrZeroTime.Error())
			}
		})
	}
}

func play(t *testing.T, name string, events []harness.Record, spellings ...string) *history.History {
	t.Helper()
	spec := named(t, name).Spec
	if name != "taskpool" {
		spec.Partitions = 1
	}
	return harness.NewRig(t, spec).Check(t, harness.Scenario{Events: events, Faults: faults.MustParse(spellings...)})
}

func eachVariant(t *testing.T, family string, test func(t *testing.T, name string)) {
	for _, variant := range []string{"at-most-once", "at-least-once", "exactly-once"} {
		t.Run(variant, func(t *testing.T) { test(t, family+"/"+variant) })
	}
}

func TestUppercaseExample(t *testing.T) {
	eachVariant(t, "uppercase", func(t *testing.T, name string) {
		h := play(t, name, []harness.Record{{Key: []byte("k"), Value: []byte("héllo")}, {Key: []byte("gone")}})
		equal(t, "output", shown(h.Output["UppercasedTextLinesTopic"]), "k => HÉLLO, gone => null")
	})
}

func TestOddSumExample(t *testing.T) {
	var events []harness.Record
	for i := range 300 {
		events = append(events, harness.Record{Value: serde.Encode(int32(i % 100)), Wave: i / 100})
	}
	eachVariant(t, "oddsum", func(t *testing.T, name string) {
		sums := play(t, name, events).Output["sum-of-odd-numbers-topic"]
		equal(t, "sums", shown([]harness.Record{sums[49], sums[99], sums[len(sums)-1]}), "overallSum => 2500, overallSum => 5000, overallSum => 7500")
	})
}

func TestWordCountExample(t *testing.T) {
	eachVariant(t, "wordcount", func(t *testing.T, name string) {
		h := play(t, name, oneByOne("hello world this is the sabd course", "Hello world"))
		equal(t, "counts", shown(h.Output["streams-wordcount-output"]),
			"hello => 1, world => 1, this => 1, is => 1, the => 1, sabd => 1, course => 1, hello => 2, world => 2")
	})
}

func TestVehiclesExample(t *testing.T) {
	var events []harness.Record
	for i, id := range []int{7, 7, 9} {
		events = append(events, harness.Record{Value: fmt.Appendf(nil, `{"vehicleId":%d,"latitude":1,"longitude":2,"elevation":%d}`, id, 100*(i+1))})
	}
	h := play(t, "vehicles", events)
	metres := 100.0
	equal(t, "first elevation", h.Output["vehicle-feet-elevations"][0].Value, serde.Encode(metres*3.28084))
	equal(t, "cached counts", shown(h.Output["vehicle-position-counts"]), "7 => 2, 9 => 1")
}

func TestTaskPoolCommitsOnePastEachTask(t *testing.T) {
	events := oneByOne("a", "b", "c", "d", "e", "f", "g")
	for i := range events {
		events[i].Partition = int32(i % 3)
	}
	h := play(t, "taskpool", events, "steady-input at wave 1 for 3s")
	var commits []string
	for _, commit := range h.Find(history.OffsetCommit) {
		commits = append(commits, fmt.Sprintf("%d@%d", commit.Spans[0].Index, commit.Spans[0].To))
	}
	equal(t, "commits", strings.Join(commits, " "), "0@1 1@1 2@1 0@2 1@2 2@2 0@3")
	equal(t, "handled", shown(h.Output["handled"]), "a, b, c, d, e, f, g")
}
