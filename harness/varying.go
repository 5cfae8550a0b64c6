package harness

import (
	"context"
	"fmt"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

// unlessOffsetsShow takes back a trial whose fault moved the events to other
// offsets, if the output holds those offsets, as an idempotency key may.
func (e *engine) unlessOffsetsShow(ctx context.Context, t *trial, expectations []*properties.Expectation) (*trial, error) {
	const elsewhere = 100
	calm := t.scenario
	calm.Faults, calm.Instances = nil, 1
	moved, err := e.play(ctx, calm, take{clock: t.clock, firstOffset: elsewhere})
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
	case "table":
		return "Output{Table: true}"
	}
	return "Output{OnePerInput: true}"
}
