package harness

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

// A Table is the state of a fold.
type Table struct {
	values  map[string][]byte
	read    bool
	updates []properties.Expected
	event   int
}

// Get returns a key's value, or nil.
func (t *Table) Get(key []byte) []byte {
	t.read = true
	return bytes.Clone(t.values[string(key)])
}

// Set gives a key a value. A nil value deletes it.
func (t *Table) Set(key, value []byte) {
	record := Record{Key: bytes.Clone(key), Value: bytes.Clone(value)}
	t.values[string(key)] = record.Value
	t.updates = append(t.updates, properties.Expected{Record: record, Event: t.event, Overwrites: !t.read})
}

func (o Output) apply(events []Record, order []int) *Table {
	table := &Table{values: map[string][]byte{}, updates: make([]properties.Expected, 0, len(events))}
	for _, i := range order {
		table.event, table.read = i, false
		if o.Fold != nil {
			o.Fold(table, events[i])
			continue
		}
		for _, record := range o.Model(events[i]) {
			table.Set(record.Key, record.Value)
			table.updates[len(table.updates)-1].Headers = record.Headers
		}
	}
	return table
}

// predict runs an output's model over the events.
func (o Output) predict(events []Record) (expected []properties.Expected, err error) {
	defer blame("the model of "+o.Name, &err)
	order := make([]int, len(events))
	for i := range order {
		order[i] = i
	}
	table := o.apply(events, order)
	if !o.rule().Table {
		return table.updates, nil
	}
	// Partitions interleave freely. A key whose value depends on how has no one right value.
	others := []*Table{o.apply(events, byPartition(events, 1)), o.apply(events, byPartition(events, -1))}
	for i := range table.updates {
		key := string(table.updates[i].Key)
		table.updates[i].Unfixed = slices.ContainsFunc(others, func(other *Table) bool { return !bytes.Equal(other.values[key], table.values[key]) })
	}
	return table.updates, nil
}

// byPartition is an order in which a processor may see the events: one whole
// partition after another, in a direction, and then the last wave likewise.
func byPartition(events []Record, direction int) []int {
	order := make([]int, len(events))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int {
		a, b := events[i], events[j]
		return cmp.Or(cmp.Compare(a.Wave/history.LastWave, b.Wave/history.LastWave), direction*cmp.Compare(a.Topic, b.Topic), direction*cmp.Compare(a.Partition, b.Partition))
	})
	return order
}
