package processors

import (
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/uppercase"
)

func uppercases() []Processor {
	keys, lines := rapid.SampledFrom([]string{"north", "east", "south", "west", "up", "down"}), rapid.StringMatching(`[a-z]{3,6} [a-z]{3,6}`)
	return variants("uppercase", "turns lines into upper case", harness.Spec{
		Input: harness.Records(uppercase.Input, rapid.Custom(func(t *rapid.T) harness.Record {
			return harness.Record{Key: []byte(keys.Draw(t, "key")), Value: []byte(lines.Draw(t, "line"))}
		})),
		Outputs: []harness.Output{{Name: uppercase.Output, Model: func(line harness.Record) []harness.Record {
			return []harness.Record{{Key: line.Key, Value: uppercase.Of(line.Value)}}
		}}},
	}, uppercase.App)
}
