package mistakes

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/delivery"
)

// TransactReceipts writes each poll's receipts and offsets in one transaction.
// Instances that run at once need different indexes.
func TransactReceipts(ctx context.Context, m Mistake, index int, opts ...kgo.Opt) error {
	return m.transact(ctx, stateless{}, index, opts)
}

// TransactTotals does the same for a running total by customer.
func TransactTotals(ctx context.Context, m Mistake, index int, opts ...kgo.Opt) error {
	return m.transact(ctx, newTotals(m, opts), index, opts)
}

type work interface {
	handle(context.Context, *kgo.Record) ([]*kgo.Record, error)
	// forget drops what is remembered of partitions. Nil is all of them.
	forget(partitions []int32)
}

type stateless struct{}

func (stateless) forget([]int32) {}
func (stateless) handle(_ context.Context, order *kgo.Record) ([]*kgo.Record, error) {
	return []*kgo.Record{receiptFor(order)}, nil
}

// A transactor takes by hand the steps that [kgo.GroupTransactSession] takes
// for its users, as applications do with most other clients.
type transactor struct {
	mistake            Mistake
	work               work
	id                 string
	opts               []kgo.Opt
	consumer, producer *kgo.Client
}

func (m Mistake) transact(ctx context.Context, w work, index int, opts []kgo.Opt) (err error) {
	t := &transactor{mistake: m, work: w, id: fmt.Sprintf("%s-%d", group, index), opts: opts}
	if err := t.openProducer(ctx); err != nil {
		return delivery.Stopped(ctx, err)
	}
	defer func() { t.producer.Close() }()
	if t.consumer, err = m.newConsumer(opts, kgo.DisableAutoCommit(), kgo.OnPartitionsAssigned(t.assigned)); err != nil {
		return err
	}
	defer t.consumer.CloseAllowingRebalance()
	for err == nil {
		var orders []*kgo.Record
		if orders, err = delivery.Poll(ctx, t.consumer, 0); err == nil && len(orders) > 0 {
			err = t.round(ctx, orders)
		}
		t.consumer.AllowRebalance()
	}
	return delivery.Stopped(ctx, err)
}

// openProducer takes the transactional ID, which aborts whatever its last owner left open.
func (t *transactor) openProducer(ctx context.Context) error {
	producer, err := kgo.NewClient(slices.Concat(t.opts, []kgo.Opt{kgo.TransactionalID(t.id)})...)
	if err != nil {
		return err
	}
	if _, _, err := producer.ProducerID(ctx); err != nil {
		producer.Close()
		return err
	}
	if t.producer != nil {
		t.producer.Close()
	}
	t.producer = producer
	return nil
}

func (t *transactor) assigned(_ context.Context, _ *kgo.Client, gained map[string][]int32) {
	// Another instance may have changed a partition's state while it was away.
	if partitions := gained[Orders]; len(partitions) > 0 && t.mistake != StaleStateOnReturn {
		t.work.forget(partitions)
	}
}

func (t *transactor) round(ctx context.Context, orders []*kgo.Record) error {
	var output []*kgo.Record
	for _, order := range orders {
		records, err := t.work.handle(ctx, order)
		if err != nil {
			return err
		}
		output = append(output, records...)
	}
	if err := t.producer.BeginTransaction(); err != nil {
		return err
	}
	err := t.write(ctx, output)
	if err == nil && t.mistake != OffsetsOutsideTransaction {
		err = t.sendOffsets(ctx, orders)
	}
	if err != nil {
		return t.abort(ctx, orders)
	}
	// After a failed commit only the broker knows the outcome, and a restart asks it.
	err = t.producer.EndTransaction(ctx, kgo.TryCommit)
	if err != nil && t.mistake == FailedCommitIgnored {
		return t.openProducer(ctx) // and reads on, as if the commit had gone through
	}
	if err == nil && t.mistake == OffsetsOutsideTransaction {
		return t.consumer.CommitRecords(ctx, orders...)
	}
	return err
}

func (t *transactor) write(ctx context.Context, output []*kgo.Record) error {
	if t.mistake == ChangelogOutsideTransaction {
		isState := func(r *kgo.Record) bool { return r.Topic == Changelog }
		state := slices.DeleteFunc(slices.Clone(output), func(r *kgo.Record) bool { return !isState(r) })
		if err := t.consumer.ProduceSync(ctx, state...).FirstErr(); err != nil { // a client without transactions
			return err
		}
		output = slices.DeleteFunc(output, isState)
	}
	return t.producer.ProduceSync(ctx, output...).FirstErr()
}

// abort undoes a round in all three places: the log, the state and the consumer's position.
func (t *transactor) abort(ctx context.Context, orders []*kgo.Record) error {
	if err := t.producer.EndTransaction(ctx, kgo.TryAbort); err != nil {
		return err
	}
	if t.mistake != StateKeptAfterAbort {
		t.work.forget(nil)
	}
	if t.mistake != NoRewindAfterAbort {
		first := map[int32]kgo.EpochOffset{}
		for _, order := range slices.Backward(orders) {
			first[order.Partition] = kgo.EpochOffset{Epoch: -1, Offset: order.Offset}
		}
		t.consumer.SetOffsets(map[string]map[int32]kgo.EpochOffset{Orders: first})
	}
	return nil
}
