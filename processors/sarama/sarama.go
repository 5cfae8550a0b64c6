// Package sarama is the uppercase processor on IBM/sarama.
package sarama

import (
	"bytes"
	"context"
	"net"

	"github.com/IBM/sarama"
)

// A Dialer opens a connection to a broker.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Dial makes a Dialer fit sarama's proxy setting, its only way to take one.
func (d Dialer) Dial(network, address string) (net.Conn, error) {
	return d(context.Background(), network, address)
}

// Run copies "lines" to "loud-lines" in upper case, at least once.
func Run(ctx context.Context, brokers []string, dial Dialer) error {
	config := sarama.NewConfig()
	config.Net.Proxy.Enable, config.Net.Proxy.Dialer = true, dial
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Producer.RequiredAcks, config.Producer.Return.Successes = sarama.WaitForAll, true
	producer, err := sarama.NewSyncProducer(brokers, config)
	if err != nil {
		return err
	}
	defer producer.Close()
	group, err := sarama.NewConsumerGroup(brokers, "loud", config)
	if err != nil {
		return err
	}
	defer group.Close()
	// Consume returns at each rebalance, and when a claim fails.
	for err == nil && ctx.Err() == nil {
		err = group.Consume(ctx, []string{"lines"}, handler{producer})
	}
	return err
}

type handler struct{ producer sarama.SyncProducer }

func (handler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (handler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h handler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for line := range claim.Messages() {
		if _, _, err := h.producer.SendMessage(&sarama.ProducerMessage{Topic: "loud-lines", Value: sarama.ByteEncoder(bytes.ToUpper(line.Value))}); err != nil {
			return err
		}
		session.MarkMessage(line, "")
	}
	return nil
}
