package properties_test

import (
	"slices"
	"strings"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	atMost  = properties.AtMostOnce
	atLeast = properties.AtLeastOnce
	exactly = properties.ExactlyOnce
)

var guarantees = []properties.Guarantee{atMost, atLeast, exactly}

// record reads "key=value" or "value", where "null" is null. A final "!" puts
// it in the last wave.
func record(text string) (r history.Record) {
	field := func(text string) []byte {
		if text == "null" {
			return nil
		}
		return []byte(text)
	}
	text, last := strings.CutSuffix(text, "!")
	if last {
		r.Wave = history.LastWave
	}
	if key, value, keyed := strings.Cut(text, "="); keyed {
		r.Key, text = field(key), value
	}
	r.Value = field(text)
	return r
}

// records reads records that are set apart by spaces.
func records(text string) (all []history.Record) {
	for word := range strings.FieldsSeq(text) {
		all = append(all, record(word))
	}
	return all
}

// expected reads the outputs of one event after another, set apart by "|".
func expected(text string) (all []properties.Expected) {
	for event, outputs := range strings.Split(text, "|") {
		for _, r := range records(outputs) {
			all = append(all, properties.Expected{Record: r, Event: event})
		}
	}
	return all
}

// settled is a run that got through a crash and committed everything. It has
// an event in each partition listed, and the final one is the last wave.
func settled(partitions ...int32) *history.History {
	h := &history.History{
		Output: map[string][]history.Record{}, Faults: []string{"crash after produce 1"}, Ending: history.Settled,
		Steps: []history.Step{{Class: history.Wave}, {Class: history.Crash}, {Class: history.Heal}, {Class: history.Wave}},
	}
	for index := range slices.Max(partitions) + 1 {
		h.Positions = append(h.Positions, history.Position{Partition: history.Partition{Topic: "in", Index: index}})
	}
	for _, index := range partitions {
		position := &h.Positions[index]
		h.Input = append(h.Input, history.Record{Topic: "in", Partition: index, Offset: position.End, Key: []byte("k")})
		position.End++
		position.Committed++
	}
	h.Input[len(h.Input)-1].Wave = history.LastWave
	return h
}

// A run is a settled history of one partition and one output, with changes.
type run struct {
	rule      properties.Rule
	want, got string
	changes   []change
}

type change func(*history.History, []properties.Expected)

func (r run) build(g properties.Guarantee) (*history.History, []*properties.Expectation) {
	h, want := settled(make([]int32, strings.Count(r.want, "|")+1)...), expected(r.want)
	h.Output["out"] = records(r.got)
	for _, change := range r.changes {
		change(h, want)
	}
	r.rule.Output, r.rule.Guarantee = "out", g
	return h, []*properties.Expectation{properties.Expect(r.rule, want)}
}

func (r run) judge(g properties.Guarantee) properties.Judgement { return properties.Judge(r.build(g)) }

func (r run) with(changes ...change) run {
	r.changes = slices.Concat(r.changes, changes)
	return r
}

func stream(want, got string) run { return run{want: want, got: got} }

func table(want, got string) run { return stream(want, got).under(properties.Rule{Table: true}) }

func (r run) under(rule properties.Rule) run {
	r.rule = rule
	return r
}

func faultFree(h *history.History, _ []properties.Expected) { h.Faults = nil }

func committed(offset int64) change {
	return func(h *history.History, _ []properties.Expected) { h.Positions[0].Committed = offset }
}

func ending(e history.Ending) change {
	return func(h *history.History, _ []properties.Expected) { h.Ending = e }
}

// rebalanced has the group refuse a commit in the first wave.
func rebalanced(h *history.History, _ []properties.Expected) {
	h.Steps = slices.Insert(h.Steps, 1, history.Step{Class: history.OffsetCommit, Error: "REBALANCE_IN_PROGRESS"})
}

func eachExpected(edit func(*properties.Expected)) change {
	return func(_ *history.History, want []properties.Expected) {
		for i := range want {
			edit(&want[i])
		}
	}
}

// verdict is a judgement in words: its kinds, or "undecided", or "ok".
func verdict(j properties.Judgement) string {
	var words []string
	for _, v := range j.Violations {
		words = append(words, string(v.Kind))
	}
	if j.Undecided != "" {
		words = append(words, "undecided")
	}
	if len(words) == 0 {
		return "ok"
	}
	return strings.Join(words, "+")
}
