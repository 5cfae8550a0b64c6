// Package txnproducer is a producer alone, which sends two strings in one transaction.
package txnproducer

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The topic and the transactional ID.
const (
	Output = "txn-demo"
	ID     = "my-custom-txnId"
)

// NewClient returns the producer.
func NewClient(opts ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append([]kgo.Opt{kgo.TransactionalID(ID), kgo.DefaultProduceTopic(Output)}, opts...)...)
}

// Send begins a transaction, and writes both strings in it.
func Send(ctx context.Context, client *kgo.Client) error {
	err := client.BeginTransaction()
	for _, text := range []string{"first message", "second message"} {
		if err == nil {
			err = client.ProduceSync(ctx, kgo.StringRecord(text)).FirstErr()
		}
	}
	return err
}

// Run commits both strings, or neither.
func Run(ctx context.Context, opts ...kgo.Opt) error {
	client, err := NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.Close()
	err = Send(ctx, client)
	return errors.Join(err, client.EndTransaction(ctx, err == nil))
}
