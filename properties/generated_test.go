package properties_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

func drawRun(t *rapid.T) *history.History {
	h := settled(rapid.SliceOfN(rapid.Int32Range(0, 2), 2, 12).Draw(t, "partitions")...)
	for i := range h.Input {
		h.Input[i].Key = fmt.Appendf(nil, "%d/%d", h.Input[i].Partition, rapid.IntRange(0, 1).Draw(t, "key"))
	}
	return h
}

// drawHandling lists the events in an order in which a sound processor may
// handle them. Before the last wave, it skips or goes back as g allows.
func drawHandling(t *rapid.T, h *history.History, g properties.Guarantee) (handled []int) {
	last := len(h.Input) - 1
	lanes := make([][]int, len(h.Positions))
	for event, input := range h.Input[:last] {
		lanes[input.Partition] = append(lanes[input.Partition], event)
	}
	for i, lane := range lanes {
		to := rapid.IntRange(0, len(lane)).Draw(t, "to")
		from := rapid.IntRange(0, to).Draw(t, "from")
		switch g {
		case atMost:
			lanes[i] = slices.Concat(lane[:from], lane[to:])
		case atLeast:
			lanes[i] = slices.Concat(lane[:to], lane[from:])
		}
	}
	for {
		if lanes = slices.DeleteFunc(lanes, func(lane []int) bool { return len(lane) == 0 }); len(lanes) == 0 {
			return append(handled, last)
		}
		lane := &lanes[rapid.IntRange(0, len(lanes)-1).Draw(t, "lane")]
		handled, *lane = append(handled, (*lane)[0]), (*lane)[1:]
	}
}

// A model gives what is written when events are handled in an order.
type model func(handled []int) []properties.Expected

func (m model) judge(h *history.History, rule properties.Rule, handled []int) properties.Judgement {
	all := make([]int, len(h.Input))
	for event := range all {
		all[event] = event
	}
	rule.Output, h.Output["out"] = "out", nil
	for _, output := range m(handled) {
		output.Wave = h.Input[output.Event].Wave
		h.Output["out"] = append(h.Output["out"], output.Record)
	}
	return properties.Judge(h, []*properties.Expectation{properties.Expect(rule, m(all))})
}

// drawFlatMap gives each event some outputs, which no other has if distinct.
func drawFlatMap(t *rapid.T, h *history.History, distinct bool) model {
	field := rapid.SampledFrom([][]byte{nil, {}, {0xff, 0}, []byte("a"), []byte(`{"n":1}`)})
	outputs := make([][]properties.Expected, len(h.Input))
	for event := range outputs {
		for part := range rapid.IntRange(0, 3).Draw(t, "outputs") {
			outputs[event] = append(outputs[event], properties.Expected{Event: event})
			outputs[event][part].Key, outputs[event][part].Value = field.Draw(t, "key"), field.Draw(t, "value")
		}
		if distinct {
			outputs[event] = append(outputs[event], properties.Expected{Record: record(strconv.Itoa(event)), Event: event})
		}
	}
	return func(handled []int) (written []properties.Expected) {
		for _, event := range handled {
			written = append(written, outputs[event]...)
		}
		return written
	}
}

// drawSum adds up amounts of one sign by key.
func drawSum(t *rapid.T, h *history.History) model {
	amounts := rapid.SliceOfN(rapid.IntRange(1, 9), len(h.Input), len(h.Input)).Draw(t, "amounts")
	sign := rapid.SampledFrom([]int{1, -1}).Draw(t, "sign")
	format := rapid.SampledFrom([]string{"%s=%d", "%s=%d.0", `%s={"total":%d}`}).Draw(t, "format")
	return func(handled []int) (written []properties.Expected) {
		totals := map[string]int{}
		for _, event := range handled {
			key := string(h.Input[event].Key)
			totals[key] += sign * amounts[event]
			written = append(written, properties.Expected{Record: record(fmt.Sprintf(format, key, totals[key])), Event: event})
		}
		return written
	}
}

func TestLegalHistoriesAreNotFlagged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, g := drawRun(t), rapid.SampledFrom(guarantees).Draw(t, "guarantee")
		handled := drawHandling(t, h, g)
		if rapid.Bool().Draw(t, "never commits") {
			for i := range h.Positions {
				h.Positions[i].Committed = -1
			}
		}
		rule := properties.Rule{Guarantee: g, Ordered: true, Together: true}
		if j := drawFlatMap(t, h, false).judge(h, rule, handled); verdict(j) != "ok" {
			t.Fatalf("stream of %v: %+v", handled, j)
		}
		if j := drawSum(t, h).judge(h, properties.Rule{Guarantee: g, Table: true}, handled); verdict(j) != "ok" {
			t.Fatalf("table of %v: %+v", handled, j)
		}
	})
}

func TestPlantedLossIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, g := drawRun(t), rapid.SampledFrom(guarantees).Draw(t, "guarantee")
		victim := len(h.Input) - 1
		if g != atMost {
			victim = rapid.IntRange(0, victim).Draw(t, "victim")
		}
		handled := slices.DeleteFunc(drawHandling(t, h, g), func(event int) bool { return event == victim })
		j := drawFlatMap(t, h, true).judge(h, properties.Rule{Guarantee: g}, handled)
		if verdict(j) != "lost" || !slices.ContainsFunc(j.Violations[0].Findings, func(f properties.Finding) bool { return f.Event == victim }) {
			t.Fatalf("%v: %+v", handled, j)
		}
	})
}

func TestPlantedDuplicateIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, g := drawRun(t), rapid.SampledFrom([]properties.Guarantee{atMost, exactly}).Draw(t, "guarantee")
		handled := drawHandling(t, h, g)
		handled = append(handled, rapid.SampledFrom(handled).Draw(t, "victim"))
		if j := drawFlatMap(t, h, true).judge(h, properties.Rule{Guarantee: g, Ordered: true, Together: true}, handled); verdict(j) != "duplicated" {
			t.Fatalf("%v: %+v", handled, j)
		}
	})
}

func TestPlantedReorderingIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, g := drawRun(t), rapid.SampledFrom(guarantees).Draw(t, "guarantee")
		handled := drawHandling(t, h, exactly)
		// A new event overtakes an earlier one of its key.
		overtaker := h.Input[rapid.SampledFrom(handled).Draw(t, "victim")]
		overtaker.Offset = h.Positions[overtaker.Partition].End
		handled, h.Input = slices.Insert(handled, 0, len(h.Input)), append(h.Input, overtaker)
		if j := drawFlatMap(t, h, true).judge(h, properties.Rule{Guarantee: g, Ordered: true}, handled); verdict(j) != "reordered" {
			t.Fatalf("%v: %+v", handled, j)
		}
	})
}

func TestPlantedWrongTotalIsFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := drawRun(t)
		handled, sum := drawHandling(t, h, exactly), drawSum(t, h)
		at := rapid.IntRange(0, len(handled)-1).Draw(t, "victim")
		under, over := slices.Delete(slices.Clone(handled), at, at+1), slices.Insert(slices.Clone(handled), at, handled[at])
		for _, c := range []struct {
			guarantee properties.Guarantee
			handled   []int
			direction properties.Direction
		}{{atLeast, under, properties.Under}, {exactly, under, properties.Under}, {atMost, over, properties.Over}, {exactly, over, properties.Over}} {
			j := sum.judge(h, properties.Rule{Guarantee: c.guarantee, Table: true}, c.handled)
			if verdict(j) != "wrong-aggregate" {
				t.Fatalf("%+v: %+v", c, j)
			}
			if f := j.Violations[0].Findings[0]; f.Direction != c.direction || f.Blamed != nil && !slices.Equal(f.Blamed, handled[at:at+1]) {
				t.Fatalf("%+v: %+v", c, f)
			}
		}
	})
}
