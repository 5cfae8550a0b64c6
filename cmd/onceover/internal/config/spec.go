package config

import (
	"errors"
	"fmt"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
)

// Spec reads the events, schemas and preloads that f names.
func (f File) Spec() (harness.Spec, error) {
	spec := harness.Spec{
		Name: f.Name, Guarantee: f.Guarantee, Partitions: f.Partitions, OldTransactions: f.OldTransactions,
		Faults: f.Faults, Instances: f.Instances, Scenarios: f.Scenarios, Budget: f.Budget, Seed: f.Seed,
		Workers: f.Workers, NoSkip: f.NoSkip, StartTimeout: f.StartTimeout,
	}
	spec.Command = &harness.Command{Args: f.Command, Dir: f.Dir, Env: f.Env, FixedAddress: f.FixedAddress}
	switch {
	case len(f.Inputs) == 0:
		return spec, errors.New(`there is no input: name the topic that the command reads, with --in or under "inputs"`)
	case len(f.Outputs) == 0:
		return spec, errors.New(`there is no output: name the topic that the command writes, with --out or under "outputs"`)
	}
	for i, o := range f.Outputs {
		switch {
		case o.Topic == "":
			return spec, fmt.Errorf("output %d has no topic", i+1)
		case o.Guarantee == "" && f.Guarantee == "":
			return spec, fmt.Errorf(`output %q has no guarantee: set --guarantee or "guarantee" to at-most-once, at-least-once or exactly-once`, o.Topic)
		}
		spec.Outputs = append(spec.Outputs, harness.Output{
			Name: o.Topic, Guarantee: o.Guarantee, Table: o.Table, Ordered: o.Ordered, Together: o.Together,
			OnePerInput: o.OnePerInput, Ignore: o.Ignore, Identity: o.Identity,
		})
	}
	var err error
	if spec.Input, err = Events(f.Inputs); err != nil {
		return spec, err
	}
	for i, t := range f.Topics {
		if t.Name == "" {
			return spec, fmt.Errorf("topic %d has no name", i+1)
		}
		preload, err := t.preload()
		if err != nil {
			return spec, fmt.Errorf("the preload for %s: %w", t.Name, err)
		}
		spec.Topics = append(spec.Topics, harness.Topic{Name: t.Name, Partitions: t.Partitions, Compact: t.Compact, Preload: preload})
	}
	return spec, nil
}

// Events reads the inputs' files.
func Events(inputs []Input) (all harness.Input, _ error) {
	for i, in := range inputs {
		if in.Topic == "" {
			return all, fmt.Errorf("input %d has no topic", i+1)
		}
		input, err := in.load()
		if err != nil {
			return all, err
		}
		all = harness.Merge(all, input)
	}
	return all, nil
}

// madeUp serves a processor that takes any record, such as a copier.
var madeUp = rapid.Custom(func(t *rapid.T) map[string]any {
	return map[string]any{"id": rapid.IntRange(1, 999_999).Draw(t, "id"), "text": rapid.StringMatching(`[a-z]{4,8}`).Draw(t, "text")}
})

// MadeUp reports whether the input names no events, and so gets generic ones.
func (in Input) MadeUp() bool { return in.Events == "" && in.Schema == "" }

func (in Input) load() (input harness.Input, err error) {
	format := harness.Format{Encoding: in.Encoding, KeySeparator: in.KeySeparator}
	switch {
	case in.MadeUp():
		input = harness.JSON(in.Topic, madeUp)
	case in.Events != "" && in.Schema != "":
		return input, fmt.Errorf("input %q has both events and a schema: keep one", in.Topic)
	case in.Schema != "" && format != harness.Format{}:
		return input, fmt.Errorf("input %q is drawn from a schema: leave out encoding and key-separator, which are for a file of events", in.Topic)
	case in.KeyField != "" && in.KeySeparator != "":
		return input, fmt.Errorf("input %q has both a key-field and a key-separator: keep one", in.Topic)
	case in.Schema != "":
		input = harness.Schema(in.Topic, in.Schema)
	default:
		input = format.File(in.Topic, in.Events)
	}
	if in.KeyField != "" {
		input = input.KeyedBy(in.KeyField)
	}
	return input, input.Err()
}

func (t Topic) preload() ([]harness.Record, error) {
	format := harness.Format{Encoding: t.Encoding, KeySeparator: t.KeySeparator}
	if t.Preload == "" {
		if format != (harness.Format{}) {
			return nil, errors.New("there is no file for the encoding or key-separator to describe: add preload, or leave them out")
		}
		return nil, nil
	}
	records, err := format.Read(t.Preload)
	for i, record := range records {
		if t.Compact && record.Key == nil {
			return nil, fmt.Errorf("record %d of %s has no key, which a compacted topic needs: set key-separator or encoding to match the file", i+1, t.Preload)
		}
	}
	return records, err
}
