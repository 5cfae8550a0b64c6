package mistakes

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/delivery"
)

// AtLeastOnce commits each poll once the sink has taken it.
func AtLeastOnce(ctx context.Context, m Mistake, sink Sink, opts ...kgo.Opt) error {
	return m.plain(ctx, opts, func(client *kgo.Client, orders []*kgo.Record) error {
		if err := sink(ctx, client, orders); err != nil {
			return err
		}
		return m.commit(ctx, client, orders)
	})
}

// AtMostOnce commits each poll before the sink sees it.
func AtMostOnce(ctx context.Context, m Mistake, sink Sink, opts ...kgo.Opt) error {
	return m.plain(ctx, opts, func(client *kgo.Client, orders []*kgo.Record) error {
		if err := m.commit(ctx, client, orders); err != nil {
			return err
		}
		return sink(ctx, client, orders)
	})
}

func (m Mistake) plain(ctx context.Context, opts []kgo.Opt, round func(*kgo.Client, []*kgo.Record) error) error {
	// Most clients leave a retriable fetch error to the application. This one does if asked.
	client, err := m.newConsumer(opts, kgo.DisableAutoCommit(), kgo.KeepRetryableFetchErrors())
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for {
		orders, pollErr := delivery.Poll(ctx, client, 0)
		if len(orders) > 0 {
			if err := round(client, orders); err != nil {
				return delivery.Stopped(ctx, err)
			}
		}
		client.AllowRebalance()
		if pollErr != nil && !kerr.IsRetriable(pollErr) {
			return delivery.Stopped(ctx, pollErr)
		}
		if pollErr != nil && m == StopsAfterError {
			<-ctx.Done() // the loop is over, while the process and its heartbeats live on
			return nil
		}
	}
}

func (m Mistake) commit(ctx context.Context, client *kgo.Client, orders []*kgo.Record) error {
	if m == CommitOffByOne {
		// The client adds one to a record's offset, so this commits the offset itself.
		var short []*kgo.Record
		for _, order := range orders {
			short = append(short, &kgo.Record{Topic: order.Topic, Partition: order.Partition, LeaderEpoch: order.LeaderEpoch, Offset: order.Offset - 1})
		}
		orders = short
	}
	return client.CommitRecords(ctx, orders...)
}
