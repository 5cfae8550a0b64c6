package speed

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/delivery"
)

const (
	commitInterval = time.Second
	longDelay      = 1500 * time.Millisecond
)

func newClient(opts []kgo.Opt, more ...kgo.Opt) (*kgo.Client, error) {
	common := []kgo.Opt{kgo.ConsumerGroup(Group), kgo.ConsumeTopics(Input), kgo.FetchIsolationLevel(kgo.ReadCommitted())}
	return kgo.NewClient(slices.Concat(common, more, opts)...)
}

func publish(ctx context.Context, client *kgo.Client, delay time.Duration, movement *kgo.Record) error {
	speed, err := compute(Of, delay, movement)
	if err != nil {
		return err
	}
	return client.ProduceSync(ctx, speed).FirstErr()
}

// AutoCommit commits whatever was polled every second, and does not wait for the work.
func AutoCommit(ctx context.Context, _ int, opts ...kgo.Opt) error {
	client, err := newClient(opts, kgo.GreedyAutoCommit(), kgo.AutoCommitInterval(commitInterval))
	if err != nil {
		return err
	}
	defer client.Close()
	var work sync.WaitGroup
	defer work.Wait()
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	for {
		movements, err := delivery.Poll(running, client, 1)
		if err != nil {
			return delivery.Stopped(ctx, cmp.Or(context.Cause(running), err))
		}
		for _, movement := range movements {
			work.Go(func() {
				if err := publish(context.WithoutCancel(ctx), client, longDelay, movement); err != nil {
					fail(err)
				}
			})
		}
	}
}

// NoCommit never commits, so each start reads everything again.
func NoCommit(ctx context.Context, _ int, opts ...kgo.Opt) error {
	client, err := newClient(opts, kgo.DisableAutoCommit())
	if err != nil {
		return err
	}
	defer client.Close()
	for err == nil {
		var movements []*kgo.Record
		if movements, err = delivery.Poll(ctx, client, 1); len(movements) > 0 {
			err = publish(ctx, client, shortDelay, movements[0])
		}
	}
	return delivery.Stopped(ctx, err)
}
