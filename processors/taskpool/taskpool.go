// Package taskpool hands each poll to a pool of workers, and commits when its
// task completes. Handling a record is a side effect: there is no output topic.
package taskpool

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/delivery"
)

// The input topic and its size.
const (
	Input      = "tasks"
	Partitions = 3
)

const (
	workers     = 4
	pollTimeout = 20 * time.Second
)

// Run calls handle for each record, at least once.
func Run(ctx context.Context, handle func(*kgo.Record) error, opts ...kgo.Opt) error {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.ConsumerGroup("taskpool"), kgo.ConsumeTopics(Input), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.DisableAutoCommit(),
	}, opts...)...)
	if err != nil {
		return err
	}
	defer client.Close()
	var tasks sync.WaitGroup
	defer tasks.Wait()
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	pool := make(chan struct{}, workers)
	previous := make(chan struct{})
	close(previous)
	for {
		polling, cancel := context.WithTimeout(running, pollTimeout)
		records, err := delivery.Poll(polling, client, 0)
		if cancel(); errors.Is(err, context.DeadlineExceeded) {
			continue
		} else if err != nil {
			return delivery.Stopped(ctx, cmp.Or(context.Cause(running), err))
		}
		pool <- struct{}{}
		before, done := previous, make(chan struct{})
		previous = done
		tasks.Go(func() {
			defer func() { close(done); <-pool }()
			err := handleAll(records, handle)
			// Tasks finish in any order, and a commit covers all before it, so commits wait their turn.
			if <-before; err == nil && running.Err() == nil {
				err = client.CommitRecords(running, records...)
			}
			if err != nil {
				fail(err)
			}
		})
	}
}

func handleAll(records []*kgo.Record, handle func(*kgo.Record) error) error {
	for _, record := range records {
		if err := handle(record); err != nil {
			return err
		}
	}
	return nil
}
