package processors

import (
	"strings"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/aggregate"
	"github.com/onceover-dev/onceover/processors/oddsum"
	"github.com/onceover-dev/onceover/processors/serde"
	"github.com/onceover-dev/onceover/processors/wordcount"
)

// aggregateSpec models an aggregate as a fold of its terms.
func aggregateSpec(a aggregate.Aggregate, input harness.Input) harness.Spec {
	return harness.Spec{
		Input:  input,
		Topics: []harness.Topic{{Name: a.Repartition()}, {Name: a.Changelog(), Compact: true}},
		Outputs: []harness.Output{{Name: a.Output, Fold: func(table *harness.Table, event harness.Record) {
			terms, err := a.Terms(event.Value)
			if err != nil {
				return
			}
			for _, term := range terms {
				total, _ := a.Add(table.Get(term.Key), term.Amount) // both come from Terms
				table.Set(term.Key, total)
			}
		}}},
	}
}

func oddSums() []Processor {
	numbers := rapid.Custom(func(t *rapid.T) harness.Record {
		return harness.Record{Value: serde.Encode(rapid.Int32Range(0, 9999).Draw(t, "number"))}
	})
	return variants("oddsum", "sums the odd numbers", aggregateSpec(oddsum.Sum, harness.Records(oddsum.Sum.Input, numbers)), oddsum.Sum.App)
}

func wordCounts() []Processor {
	words := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("hello World this is the course of Kafka streams")), 1, 3)
	lines := rapid.Map(words, func(words []string) harness.Record { return harness.Record{Value: []byte(strings.Join(words, " "))} })
	return variants("wordcount", "counts words", aggregateSpec(wordcount.Count, harness.Records(wordcount.Count.Input, lines)), wordcount.Count.App)
}
