package mistakes

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// billingTime stands in for the work on one order, during which earlier receipts are on their way.
	billingTime = time.Millisecond
	sendTimeout = 5 * time.Second
)

// A Sink acts on the orders of one poll. Nil means that it is done with them all.
type Sink func(ctx context.Context, client *kgo.Client, orders []*kgo.Record) error

// Produce writes a receipt for each order.
func Produce(m Mistake) Sink {
	return func(ctx context.Context, client *kgo.Client, orders []*kgo.Record) error {
		// The first failure ends the sending, so that no receipt overtakes a failed one.
		sending, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		for _, order := range orders {
			time.Sleep(billingTime)
			client.Produce(sending, receiptFor(order), func(_ *kgo.Record, err error) {
				if err != nil && m != ProduceErrorIgnored {
					fail(err)
				}
			})
		}
		if m == CommitBeforeFlush {
			if err := client.CommitRecords(ctx, orders...); err != nil {
				return err
			}
		}
		// Flush waits for each outcome, and does not say what it was.
		return cmp.Or(client.Flush(ctx), context.Cause(sending))
	}
}

// ProduceInTime gives up on a receipt that takes too long. Its client needs
// [kgo.AllowIdempotentProduceCancellation].
func ProduceInTime(m Mistake) Sink {
	return m.each(func(ctx context.Context, client *kgo.Client, order *kgo.Record) error {
		send := func() error {
			ctx, cancel := context.WithTimeout(ctx, sendTimeout)
			defer cancel()
			return client.ProduceSync(ctx, receiptFor(order)).FirstErr()
		}
		err := send()
		if m == ResendAfterTimeout && errors.Is(err, context.DeadlineExceeded) {
			err = send() // a new record to the broker, which may hold the first
		}
		return err
	})
}

// Mail sends each receipt to its customer.
func Mail(m Mistake, send func(customer, receipt []byte) error) Sink {
	return m.each(func(_ context.Context, _ *kgo.Client, order *kgo.Record) error {
		return send(order.Key, Receipt(order.Value))
	})
}

func (m Mistake) each(handle func(context.Context, *kgo.Client, *kgo.Record) error) Sink {
	return func(ctx context.Context, client *kgo.Client, orders []*kgo.Record) error {
		for _, order := range orders {
			if err := handle(ctx, client, order); err != nil && m != FailedRecordSkipped {
				return err
			}
		}
		return nil
	}
}
