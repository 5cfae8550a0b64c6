// Package ledger stores an invoice for each order in PostgreSQL, in four ways.
package ledger

import (
	"context"
	_ "embed" // for the tables
	"encoding/json"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Tables makes the tables anew.
//
//go:embed tables.sql
var Tables string

// An Order is a record of "orders".
type Order struct {
	ID        string `json:"id"`
	Customer  string `json:"customer"`
	Quantity  int    `json:"quantity"`
	UnitCents int    `json:"unit_cents"`
}

// A Store puts one order in the database.
type Store func(ctx context.Context, db *pgxpool.Pool, order Order) error

// Run stores each order and then commits its offset. It ends on any error, and
// the next start reads what was not committed.
func Run(ctx context.Context, databaseURL string, store Store, opts ...kgo.Opt) error {
	db, err := pgxpool.New(ctx, databaseURL)
	if err != nil {
		return err
	}
	defer db.Close()
	client, err := kgo.NewClient(append(opts, kgo.ConsumerGroup("ledger"), kgo.ConsumeTopics("orders"),
		kgo.DisableAutoCommit(), kgo.FetchIsolationLevel(kgo.ReadCommitted()))...)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		for _, record := range fetches.Records() {
			var order Order
			if err := json.Unmarshal(record.Value, &order); err != nil {
				return err
			}
			if err := store(ctx, db, order); err != nil {
				return err
			}
		}
		if err := client.CommitRecords(ctx, fetches.Records()...); err != nil {
			return err
		}
	}
}

// OneTransaction is exactly-once: the mark that an order was seen, its invoice
// and its customer's balance take hold together.
func OneTransaction(ctx context.Context, db *pgxpool.Pool, order Order) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error {
		if first, err := markSeen(ctx, tx, order); err != nil || !first {
			return err
		}
		return bill(ctx, tx, order)
	})
}

// TwoTransactions loses an order that is marked as seen just before a crash.
func TwoTransactions(ctx context.Context, db *pgxpool.Pool, order Order) error {
	var first bool
	err := pgx.BeginFunc(ctx, db, func(tx pgx.Tx) (err error) {
		first, err = markSeen(ctx, tx, order)
		return err
	})
	if err != nil || !first {
		return err
	}
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return bill(ctx, tx, order) })
}

// Insert is only at-least-once: an order that is read again is billed again.
func Insert(ctx context.Context, db *pgxpool.Pool, order Order) error {
	return pgx.BeginFunc(ctx, db, func(tx pgx.Tx) error { return bill(ctx, tx, order) })
}

// Upsert is exactly-once, because writing an order again changes nothing.
func Upsert(ctx context.Context, db *pgxpool.Pool, order Order) error {
	_, err := db.Exec(ctx, `INSERT INTO totals (order_id, cents) VALUES ($1, $2)
		ON CONFLICT (order_id) DO UPDATE SET cents = excluded.cents, written_at = now()`, order.ID, order.Quantity*order.UnitCents)
	return err
}

func markSeen(ctx context.Context, tx pgx.Tx, order Order) (first bool, _ error) {
	result, err := tx.Exec(ctx, `INSERT INTO seen (order_id) VALUES ($1) ON CONFLICT DO NOTHING`, order.ID)
	return result.RowsAffected() == 1, err
}

func bill(ctx context.Context, tx pgx.Tx, order Order) error {
	_, err := tx.Exec(ctx, `WITH invoice AS (INSERT INTO invoices (order_id, cents) VALUES ($1, $3))
		INSERT INTO balances (customer, cents) VALUES ($2, $3)
		ON CONFLICT (customer) DO UPDATE SET cents = balances.cents + excluded.cents`, order.ID, order.Customer, order.Quantity*order.UnitCents)
	return err
}
