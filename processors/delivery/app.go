// Package delivery holds the three poll loops that the reference processors
// share. An App says what to compute, and a Loop how to deliver it.
package delivery

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// A cache is flushed after holdLimit, or sooner once the input pauses.
	holdLimit = 30 * time.Second
	holdIdle  = 2 * time.Second
)

// An App is a consumer group's work.
type App struct {
	Group  string
	Topics []string
	// MaxPoll bounds the records in one poll. Zero is no bound.
	MaxPoll int
	// Handle returns the records to produce for one that was consumed.
	Handle func(context.Context, *kgo.Record) ([]*kgo.Record, error)
	// State is nil for a stateless app.
	State State
}

// State is what an app remembers between records.
type State interface {
	// Holding reports whether a cache has updates that Flush would return.
	Holding() bool
	Flush() []*kgo.Record
	// Source is the topic whose partitions the state is split by.
	Source() string
	// Forget has partitions restored before their next use. Nil is all of them.
	Forget(partitions []int32)
}

// A Loop runs an app until ctx is cancelled or something fails. Instances that
// run at once need different indexes.
type Loop func(ctx context.Context, app App, index int, opts ...kgo.Opt) error

func (app App) options(more ...kgo.Opt) []kgo.Opt {
	opts := []kgo.Opt{
		kgo.ConsumerGroup(app.Group), kgo.ConsumeTopics(app.Topics...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.DisableAutoCommit(),
	}
	if app.State != nil {
		// Another instance may have changed a partition's state while it was away.
		opts = append(opts, kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, gained map[string][]int32) {
			if partitions := gained[app.State.Source()]; len(partitions) > 0 {
				app.State.Forget(partitions)
			}
		}))
	}
	return append(opts, more...)
}

// Poll waits for records. Any error in a fetch is returned, to restart on.
func Poll(ctx context.Context, client *kgo.Client, limit int) ([]*kgo.Record, error) {
	fetches := client.PollRecords(ctx, limit)
	return fetches.Records(), fetches.Err()
}

// process handles polled records, and polls on while a cache holds updates
// back. accept sees each poll before it is handled.
func (app App) process(ctx context.Context, client *kgo.Client, accept func() error) (output []*kgo.Record, err error) {
	records, err := Poll(ctx, client, app.MaxPoll)
	for end := time.Now().Add(holdLimit); err == nil && len(records) > 0; {
		if err := accept(); err != nil {
			return nil, err
		}
		for _, record := range records {
			produced, err := app.Handle(ctx, record)
			if err != nil {
				return nil, err
			}
			output = append(output, produced...)
		}
		if app.State == nil || !app.State.Holding() || time.Now().After(end) {
			break
		}
		idle, cancel := context.WithTimeout(ctx, min(holdIdle, time.Until(end)))
		if records, err = Poll(idle, client, app.MaxPoll); errors.Is(err, context.DeadlineExceeded) {
			err = nil
		}
		cancel()
	}
	if app.State != nil {
		output = append(output, app.State.Flush()...)
	}
	return output, err
}

// Stopped is what a loop returns: an error after cancellation is only its echo.
func Stopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
