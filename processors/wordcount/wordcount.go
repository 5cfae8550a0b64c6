// Package wordcount counts words.
package wordcount

import (
	"bytes"
	"unicode"

	"github.com/onceover-dev/onceover/processors/aggregate"
	"github.com/onceover-dev/onceover/processors/serde"
)

// Count gives one update for each word read, in lower case.
var Count = aggregate.Aggregate{
	Group: "wordcount", Input: "streams-plaintext-input", Output: "streams-wordcount-output", Add: serde.Add[int64],
	Terms: func(line []byte) (terms []aggregate.Term, _ error) {
		for word := range bytes.FieldsFuncSeq(bytes.ToLower(line), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			terms = append(terms, aggregate.Term{Key: word, Amount: serde.Encode(int64(1))})
		}
		return terms, nil
	},
}
