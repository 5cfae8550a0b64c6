// Package aggregate is the stateful part of the reference processors. It sends
// records through a repartition topic by their new key, keeps a total for each
// key, and backs the totals with a changelog topic.
package aggregate

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/delivery"
)

// A Term is an amount to add to a key's total.
type Term struct{ Key, Amount []byte }

// An Aggregate describes a running total by key.
type Aggregate struct {
	Group, Input, Output string
	// Terms reads an input value.
	Terms func(value []byte) ([]Term, error)
	// Add returns the new total. The first is nil.
	Add func(total, amount []byte) ([]byte, error)
	// Cached emits only the newest total of each key, when the cache is flushed.
	Cached bool
}

// Repartition is the topic between the two stages.
func (a Aggregate) Repartition() string { return a.Group + "-repartition" }

// Changelog must have as many partitions as Repartition, so that a key has the
// same number in both.
func (a Aggregate) Changelog() string { return a.Group + "-changelog" }

// App returns the work of one instance. opts are for reading the changelog.
func (a Aggregate) App(opts ...kgo.Opt) delivery.App {
	s := &store{Aggregate: a, opts: opts, totals: map[int32]map[string][]byte{}, held: map[string][]byte{}, restored: map[int32]bool{}}
	return delivery.App{Group: a.Group, Topics: []string{a.Input, a.Repartition()}, Handle: s.handle, State: s}
}

type store struct {
	Aggregate
	opts   []kgo.Opt
	totals map[int32]map[string][]byte
	held   map[string][]byte
	// mu guards restored, which the client's rebalance callback changes.
	mu       sync.Mutex
	restored map[int32]bool
}

func (s *store) handle(ctx context.Context, record *kgo.Record) (output []*kgo.Record, err error) {
	if record.Topic == s.Input {
		terms, err := s.Terms(record.Value)
		for _, term := range terms {
			output = append(output, &kgo.Record{Topic: s.Repartition(), Key: term.Key, Value: term.Amount})
		}
		return output, err
	}
	totals, err := s.partition(ctx, record.Partition)
	if err != nil {
		return nil, err
	}
	total, err := s.Add(totals[string(record.Key)], record.Value)
	if err != nil {
		return nil, err
	}
	if totals[string(record.Key)] = total; s.Cached {
		s.held[string(record.Key)] = total
		return nil, nil
	}
	return s.update(record.Key, total), nil
}

func (s *store) update(key, total []byte) []*kgo.Record {
	return []*kgo.Record{{Topic: s.Changelog(), Key: key, Value: total}, {Topic: s.Output, Key: key, Value: total}}
}

func (s *store) partition(ctx context.Context, partition int32) (_ map[string][]byte, err error) {
	s.mu.Lock()
	restored := s.restored[partition]
	s.restored[partition] = true
	s.mu.Unlock()
	if !restored {
		s.totals[partition], err = Restore(ctx, s.Changelog(), partition, s.opts...)
	}
	return s.totals[partition], err
}

func (s *store) Source() string { return s.Repartition() }
func (s *store) Holding() bool  { return len(s.held) > 0 }

func (s *store) Flush() (output []*kgo.Record) {
	for _, key := range slices.Sorted(maps.Keys(s.held)) {
		output = append(output, s.update([]byte(key), s.held[key])...)
	}
	clear(s.held)
	return output
}

func (s *store) Forget(partitions []int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for partition := range s.restored {
		if partitions == nil || slices.Contains(partitions, partition) {
			delete(s.restored, partition)
		}
	}
}
