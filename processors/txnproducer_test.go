package processors_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/txnproducer"
)

func TestTxnProducerShowsBothOrNeither(t *testing.T) {
	const both = "first message, second message"
	for fault, want := range map[string]struct {
		output  string
		aborted int
	}{
		"crash before produce 2": {both, 1},
		"crash before end-txn 1": {both, 2},
		"crash during end-txn 1": {both + ", " + both, 0},
	} {
		spec := named(t, "txnproducer").Spec
		spec.Partitions = 1
		h := harness.NewRig(t, spec).Check(t, harness.Scenario{Faults: faults.MustParse(fault)})
		equal(t, fault, shown(h.Output[txnproducer.Output]), want.output)
		equal(t, fault+": aborted", h.Aborted[txnproducer.Output], want.aborted)
	}
}

// visible counts what a reader sees within a wait, which ends early at two.
func visible(ctx context.Context, env harness.Env, level kgo.IsolationLevel, wait time.Duration) int {
	reader, _ := kgo.NewClient(append(env.KgoOpts(), kgo.ConsumeTopics(txnproducer.Output), kgo.FetchIsolationLevel(level))...)
	defer reader.Close()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	records := 0
	for ctx.Err() == nil && records < 2 {
		records += reader.PollFetches(ctx).NumRecords()
	}
	return records
}

func TestTxnProducerExample(t *testing.T) {
	type observed struct {
		open, committed     [2]int
		secondBegin, fenced bool
		higherEpoch         bool
	}
	seen := make(chan observed, 1)
	spec := named(t, "txnproducer").Spec
	spec.RealClock = true
	spec.Run = func(ctx context.Context, env harness.Env) error {
		var o observed
		look := func(wait time.Duration) [2]int {
			return [2]int{visible(ctx, env, kgo.ReadUncommitted(), time.Minute), visible(ctx, env, kgo.ReadCommitted(), wait)}
		}
		first, _ := txnproducer.NewClient(env.KgoOpts()...)
		second, _ := txnproducer.NewClient(env.KgoOpts()...)
		err := txnproducer.Send(ctx, first)
		o.open, o.secondBegin = look(time.Second), first.BeginTransaction() == nil
		err = errors.Join(err, first.EndTransaction(ctx, kgo.TryCommit))
		o.committed = look(time.Minute)
		_, oldEpoch, _ := first.ProducerID(ctx)
		_, newEpoch, _ := second.ProducerID(ctx)
		refusal := txnproducer.Send(ctx, first)
		o.higherEpoch, o.fenced = newEpoch > oldEpoch, errors.Is(refusal, kerr.InvalidProducerEpoch) || errors.Is(refusal, kerr.ProducerFenced)
		seen <- o
		return err
	}
	harness.NewRig(t, spec).Run(t, harness.Scenario{})
	equal(t, "observed", <-seen, observed{open: [2]int{2, 0}, committed: [2]int{2, 2}, fenced: true, higherEpoch: true})
}
