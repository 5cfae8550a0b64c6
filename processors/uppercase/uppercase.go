// Package uppercase turns each line into upper case, and keeps its key.
package uppercase

import (
	"bytes"
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/processors/delivery"
)

// The topics.
const (
	Input  = "TextLinesTopic"
	Output = "UppercasedTextLinesTopic"
)

// Of returns a line in upper case. A tombstone stays one.
func Of(line []byte) []byte {
	if len(line) == 0 {
		return line
	}
	return bytes.ToUpper(line)
}

// App is the processor's work.
func App(...kgo.Opt) delivery.App {
	return delivery.App{Group: "uppercase", Topics: []string{Input}, Handle: func(_ context.Context, line *kgo.Record) ([]*kgo.Record, error) {
		return []*kgo.Record{{Topic: Output, Key: line.Key, Value: Of(line.Value)}}, nil
	}}
}
