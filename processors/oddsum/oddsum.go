// Package oddsum keeps the running sum of the odd numbers.
package oddsum

import (
	"github.com/onceover-dev/onceover/processors/aggregate"
	"github.com/onceover-dev/onceover/processors/serde"
)

// Sum adds each odd int32 to the one key "overallSum".
var Sum = aggregate.Aggregate{
	Group: "oddsum", Input: "numbers-topic", Output: "sum-of-odd-numbers-topic", Add: serde.Add[int32],
	Terms: func(value []byte) ([]aggregate.Term, error) {
		if number, err := serde.Decode[int32](value); err != nil || number%2 == 0 {
			return nil, err
		}
		return []aggregate.Term{{Key: []byte("overallSum"), Amount: value}}, nil
	},
}
