// Package serde writes numbers as Java's Kafka serializers do: big-endian.
package serde

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A Number is a type that Java has a serializer for.
type Number interface {
	int32 | int64 | float32 | float64
}

// Encode serializes a number.
func Encode[N Number](n N) []byte {
	encoded, _ := binary.Append(nil, binary.BigEndian, n) // every Number has a fixed size
	return encoded
}

// Decode reads a number. Null is zero.
func Decode[N Number](value []byte) (n N, err error) {
	if value == nil {
		return 0, nil
	}
	if len(value) != binary.Size(n) {
		return 0, fmt.Errorf("%d bytes are not an %T", len(value), n)
	}
	_, err = binary.Decode(value, binary.BigEndian, &n)
	return n, err
}

// Add sums two serialized numbers.
func Add[N Number](a, b []byte) ([]byte, error) {
	x, errA := Decode[N](a)
	y, errB := Decode[N](b)
	return Encode(x + y), errors.Join(errA, errB)
}
