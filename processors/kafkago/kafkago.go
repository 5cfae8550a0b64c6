// Package kafkago is the uppercase processor on segmentio/kafka-go.
package kafkago

import (
	"bytes"
	"context"
	"net"

	"github.com/segmentio/kafka-go"
)

// Config says where the brokers are and how writes are acknowledged.
type Config struct {
	Brokers []string
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Acks must be kafka.RequireAll for at-least-once. The client's default is none.
	Acks kafka.RequiredAcks
}

// Run copies "lines" to "loud-lines" in upper case.
func Run(ctx context.Context, config Config) error {
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: config.Brokers, Dialer: &kafka.Dialer{DialFunc: config.Dial}, GroupID: "loud", Topic: "lines",
	})
	defer reader.Close()
	transport := &kafka.Transport{Dial: config.Dial}
	defer transport.CloseIdleConnections()
	writer := &kafka.Writer{Addr: kafka.TCP(config.Brokers...), Transport: transport, Topic: "loud-lines", RequiredAcks: config.Acks, BatchSize: 1}
	defer writer.Close()
	for {
		line, err := reader.FetchMessage(ctx)
		if err != nil {
			return err
		}
		if err := writer.WriteMessages(ctx, kafka.Message{Key: line.Key, Value: bytes.ToUpper(line.Value)}); err != nil {
			return err
		}
		if err := reader.CommitMessages(ctx, line); err != nil {
			return err
		}
	}
}
