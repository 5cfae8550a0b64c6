package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

func (s Scenario) calm() Scenario {
	s.Faults, s.Instances = nil, 1
	return s
}

// tryInRealTime blames a strange value on the faults only if the reference still
// stands. Its two runs were close in time, so they agree on a date or a minute.
func (e *engine) tryInRealTime(ctx context.Context, scenario Scenario, expectations []*properties.Expectation) (*trial, error) {
	t, err := e.try(ctx, scenario, expectations, realTime)
	if err != nil {
		return nil, err
	}
	var doubted []int
	for i, output := range e.spec.Outputs {
		if !output.modelled() && hasStrangeValue(t.Judgement, output.Name) {
			doubted = append(doubted, i)
		}
	}
	if len(doubted) == 0 {
		return t, nil
	}
	again, err := e.play(ctx, scenario.calm(), take{clock: realTime, expectations: expectations})
	if err != nil {
		return nil, err
	}
	if again.History.Ending == history.Interrupted {
		return nil, inconclusive("The check ended before it could tell whether a fault or the time had changed an output. Give it a larger budget.")
	}
	judgement := properties.Judge(again.History, expectations)
	for _, i := range doubted {
		output := e.spec.Outputs[i]
		earlier := convert(expectations[i].Records(), func(expected properties.Expected) Record { return expected.Record })
		if d := properties.Differ(output.rule(), earlier, again.History.Output[output.Name]); d != nil && hasStrangeValue(judgement, output.Name) {
			return nil, e.explainDifference(output, d)
		}
	}
	return t, nil
}

func hasStrangeValue(j properties.Judgement, output string) bool {
	return slices.ContainsFunc(j.Violations, func(v properties.Violation) bool {
		return v.Output == output && (v.Kind == properties.Unexpected || v.Kind == properties.WrongAggregate)
	})
}

// unlessOffsetsShow takes back a trial whose fault moved the events to other
// offsets, if the output holds those offsets, as an idempotency key may.
func (e *engine) unlessOffsetsShow(ctx context.Context, t *trial, expectations []*properties.Expectation) (*trial, error) {
	const elsewhere = 100
	moved, err := e.play(ctx, t.scenario.calm(), take{clock: t.clock, firstOffset: elsewhere})
	if err != nil {
		return nil, err
	}
	if moved.History.Ending == history.Interrupted {
		return nil, errOutOfTime
	}
	if properties.Judge(moved.History, expectations).Has(properties.Unexpected) {
		e.notice("offsets-in-output", "the output depends on the offsets of the input, so faults that move them could not be judged. To have them judged, leave that part out with %s",
			e.setting("ignore", "FIELD"))
		t.Judgement, t.History.Faults = properties.Judgement{}, nil
	}
	return t, nil
}

// instanceShows explains output that differs only by which instance wrote it, such as a host's name.
func (e *engine) instanceShows(alone, together *trial) error {
	for _, output := range e.spec.Outputs {
		if output.modelled() || !together.Has(properties.Unexpected) {
			continue
		}
		d := properties.Differ(output.rule(), alone.History.Output[output.Name], together.History.Output[output.Name])
		if d != nil && len(d.Ignore) > 0 && !d.Table {
			return inconclusive(fmt.Sprintf("Without faults, two instances give other output in %s than one does: it differs in %s. "+
				"If that names the instance, leave it out with %s. If not, the result depends on how the work is shared: give the output a model, or check one instance.",
				output.Name, quoted(d.Ignore), e.setting("ignore", d.Ignore...)))
		}
	}
	return nil
}

// keysLack explains a failure of several instances by the input: the processor
// relates events that, having no keys, were dealt out to different partitions.
func (e *engine) keysLack(ctx context.Context, failure *trial) error {
	output := e.spec.Outputs[slices.IndexFunc(e.spec.Outputs, func(o Output) bool { return o.Name == failure.Violations[0].Output })]
	events := failure.scenario.Events
	if !failure.scenario.scaled() || output.modelled() || failure.Has(properties.CrashLoop) || slices.ContainsFunc(events, func(event Record) bool { return event.Key != nil }) {
		return nil
	}
	byIndex := map[int32][]Record{}
	for _, event := range events {
		byIndex[event.Partition] = append(byIndex[event.Partition], event)
	}
	var whole, apart []Record
	for i, part := range append([][]Record{events}, slices.Collect(maps.Values(byIndex))...) {
		outcome, err := e.play(ctx, e.scenario(part, 1), take{clock: e.clock})
		if err != nil || fitForReference(outcome) != nil {
			return nil //nolint:nilerr // nothing speaks against the violation
		}
		if i == 0 {
			whole = outcome.History.Output[output.Name]
		} else {
			apart = append(apart, outcome.History.Output[output.Name]...)
		}
	}
	if properties.Differ(output.rule(), whole, apart) == nil {
		return nil
	}
	return inconclusive(fmt.Sprintf("The output in %s combines events from several partitions, so it changes when instances share them. The events have no keys: "+
		"give them the keys that they have in production, as with %s, or check one instance.", output.Name, e.setting("key-field", "FIELD")))
}

func (e *engine) explainDifference(output Output, d *properties.Difference) error {
	advice := fmt.Sprintf("If a field or a header tells its records apart, name it with %s. Otherwise give it a model.", e.setting("identity", "FIELD"))
	switch {
	case d.Table:
		advice = fmt.Sprintf("They agree on the last value of each key, so judge it as a table with %s.", e.setting("table", output.Name))
	case len(d.Ignore) > 0:
		advice = fmt.Sprintf("They differ in %s. Leave that out with %s.", quoted(d.Ignore), e.setting("ignore", d.Ignore...))
	case d.Counts:
		advice = "They hold different numbers of records, so the output depends on timing, on batching, or on how partitions interleave. " +
			"If only the last value of each key matters, judge it as a table. Otherwise it has no one right output to count."
	}
	if len(e.spec.Input.Topics()) > 1 && !d.Table && len(d.Ignore) == 0 {
		advice += " Which input is read first is not fixed. For a join, give each key one event in each topic, or make a table that is loaded at the start a preload and not an input."
	}
	return inconclusive(fmt.Sprintf("Two runs without faults gave different output in %s (only one has %s), so neither is a reference. %s",
		output.Name, properties.ShowRecord(d.Example), advice))
}

// setting writes an output's setting as this spec's author would.
func (e *engine) setting(name string, values ...string) string {
	if e.spec.Setting != nil {
		return e.spec.Setting(name, values...)
	}
	switch name {
	case "ignore":
		return fmt.Sprintf("Output{Ignore: []string{%s}}", quoted(values))
	case "identity":
		return fmt.Sprintf("Output{Identity: %s}", quoted(values))
	case "key":
		return fmt.Sprintf("Database{Key: []string{%s}}", quoted(values))
	case "key-field":
		return fmt.Sprintf("Input.KeyedBy(%s)", quoted(values))
	case "table":
		return "Output{Table: true}"
	}
	return "Output{OnePerInput: true}"
}
