// Package invoices is the README's example: it writes an invoice for each order.
package invoices

import (
	"context"
	"encoding/json"

	"github.com/twmb/franz-go/pkg/kgo"
)

type order struct {
	ID       string `json:"id"`
	Quantity int    `json:"quantity"`
	Cents    int    `json:"cents"`
}

// Run consumes "orders" and produces "invoices", at least once.
func Run(ctx context.Context, opts ...kgo.Opt) error {
	client, err := kgo.NewClient(append(opts, kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())...)
	if err != nil {
		return err
	}
	defer client.Close()
	for {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return err
		}
		var invoices []*kgo.Record
		for _, record := range fetches.Records() {
			var o order
			if err := json.Unmarshal(record.Value, &o); err != nil {
				return err
			}
			invoice, _ := json.Marshal(map[string]any{"order": o.ID, "total": o.Quantity * o.Cents})
			invoices = append(invoices, &kgo.Record{Topic: "invoices", Value: invoice})
		}
		if err := client.ProduceSync(ctx, invoices...).FirstErr(); err != nil {
			return err
		}
		if err := client.CommitUncommittedOffsets(ctx); err != nil {
			return err
		}
	}
}
