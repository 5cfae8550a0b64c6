package mistakes

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/aggregate"
)

// totals keeps what each customer has spent, backed by a changelog. Orders and
// changelog share their keys, so a customer has the same partition in both.
type totals struct {
	mistake Mistake
	opts    []kgo.Opt
	// mu guards tables, which the client's rebalance callback changes.
	mu     sync.Mutex
	tables map[int32]map[string][]byte
}

func newTotals(m Mistake, opts []kgo.Opt) *totals {
	return &totals{mistake: m, opts: opts, tables: map[int32]map[string][]byte{}}
}

func (t *totals) handle(ctx context.Context, order *kgo.Record) (_ []*kgo.Record, err error) {
	t.mu.Lock()
	table := t.tables[order.Partition]
	t.mu.Unlock()
	if table == nil {
		if table, err = t.restore(ctx, order.Partition); err != nil {
			return nil, err
		}
		t.mu.Lock()
		t.tables[order.Partition] = table
		t.mu.Unlock()
	}
	total := Add(table[string(order.Key)], order.Value)
	table[string(order.Key)] = total
	return []*kgo.Record{{Topic: Changelog, Key: order.Key, Value: total}, {Topic: Totals, Key: order.Key, Value: total}}, nil
}

func (t *totals) restore(ctx context.Context, partition int32) (map[string][]byte, error) {
	opts := t.opts
	switch t.mistake {
	case StateNotRestored:
		return map[string][]byte{}, nil
	case RestoreReadUncommitted:
		opts = append(slices.Clone(opts), kgo.FetchIsolationLevel(kgo.ReadUncommitted()))
	}
	return aggregate.Restore(ctx, Changelog, partition, opts...)
}

func (t *totals) forget(partitions []int32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.tables, func(partition int32, _ map[string][]byte) bool {
		return partitions == nil || slices.Contains(partitions, partition)
	})
}
