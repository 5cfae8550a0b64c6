package mistakes

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A Row is a row of a [Database].
type Row struct{ Key, Value []byte }

// A Database outlives the processor. Its zero value is empty.
type Database struct {
	Rows    []Row
	handled seenSet
}

// An Update makes one atomic change to a database.
type Update func(change func(*Database)) error

type orderID struct {
	partition int32
	offset    int64
}

type seenSet map[orderID]bool

// add reports whether the order is new.
func (s *seenSet) add(order *kgo.Record) bool {
	if *s == nil {
		*s = seenSet{}
	}
	id := orderID{order.Partition, order.Offset}
	seen := (*s)[id]
	(*s)[id] = true
	return !seen
}

// InsertReceipts adds a row for each order that it has not seen before.
func InsertReceipts(m Mistake, update Update) Sink {
	var inMemory seenSet
	return m.each(func(_ context.Context, _ *kgo.Client, order *kgo.Record) error {
		return update(func(db *Database) {
			seen := &db.handled
			if m == SeenSetInMemory {
				seen = &inMemory
			}
			if seen.add(order) {
				db.Rows = append(db.Rows, Row{order.Key, Receipt(order.Value)})
			}
		})
	})
}

// UpdateTotals keeps a row for each customer, with the sum of their orders.
func UpdateTotals(m Mistake, update Update) Sink {
	return m.each(func(_ context.Context, _ *kgo.Client, order *kgo.Record) error {
		return update(func(db *Database) {
			// Noting the order in the same write is what makes a second try harmless.
			if m == WriteNotIdempotent || db.handled.add(order) {
				row := db.row(order.Key)
				row.Value = Add(row.Value, order.Value)
			}
		})
	})
}

// row finds the row of a key, or makes one.
func (db *Database) row(key []byte) *Row {
	for i := range db.Rows {
		if string(db.Rows[i].Key) == string(key) {
			return &db.Rows[i]
		}
	}
	db.Rows = append(db.Rows, Row{Key: key})
	return &db.Rows[len(db.Rows)-1]
}
