// Package speed turns movements into speeds, with four ways of committing.
package speed

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/processors/serde"
)

// The topics and the group.
const (
	Input  = "movement-reported-events"
	Output = "speed-values"
	Group  = "speed"
)

const shortDelay = 20 * time.Millisecond

// ErrZeroTime is the error of a movement that took no time.
var ErrZeroTime = errors.New("division by zero")

// A Movement is an input event.
type Movement struct {
	Distance int `json:"distance"`
	Time     int `json:"time"`
}

// Of returns the serialized speed of a serialized movement.
func Of(value []byte) ([]byte, error) {
	var m Movement
	if err := json.Unmarshal(value, &m); err != nil {
		return nil, err
	}
	if m.Time == 0 {
		return nil, ErrZeroTime
	}
	return serde.Encode(float32(m.Distance / m.Time)), nil
}

// OrZero is Of, except that no time gives no speed.
func OrZero(value []byte) ([]byte, error) {
	speed, err := Of(value)
	if errors.Is(err, ErrZeroTime) {
		return serde.Encode(float32(0)), nil
	}
	return speed, err
}

// compute stands for slow work elsewhere.
func compute(formula func([]byte) ([]byte, error), delay time.Duration, movement *kgo.Record) (*kgo.Record, error) {
	time.Sleep(delay)
	speed, err := formula(movement.Value)
	return &kgo.Record{Topic: Output, Value: speed}, err
}

func transactional(formula func([]byte) ([]byte, error)) delivery.App {
	return delivery.App{Group: Group, Topics: []string{Input}, MaxPoll: 1, Handle: func(_ context.Context, movement *kgo.Record) ([]*kgo.Record, error) {
		speed, err := compute(formula, shortDelay, movement)
		return []*kgo.Record{speed}, err
	}}
}

// Transactional writes each speed and its offset in one transaction.
func Transactional(ctx context.Context, index int, opts ...kgo.Opt) error {
	return delivery.ExactlyOnce(ctx, transactional(OrZero), index, opts...)
}

// TransactionalPoison aborts and exits on a zero time, and so meets it again.
func TransactionalPoison(ctx context.Context, index int, opts ...kgo.Opt) error {
	return delivery.ExactlyOnce(ctx, transactional(Of), index, opts...)
}
