package config

import (
	"errors"
	"fmt"

	"github.com/onceover-dev/onceover/harness"
)

// Spec reads the events, schemas and preloads that f names. It leaves out the
// command, with its folder, environment and address, and the cluster.
func (f File) Spec() (harness.Spec, error) {
	spec := harness.Spec{
		Name: f.Name, Guarantee: f.Guarantee, Partitions: f.Partitions, OldTransactions: f.OldTransactions,
		Faults: f.Faults, Instances: f.Instances, Scenarios: f.Scenarios, Budget: f.Budget, Seed: f.Seed,
		Workers: f.Workers, NoSkip: f.NoSkip, StartTimeout: f.StartTimeout,
	}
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
	for i, in := range f.Inputs {
		if in.Topic == "" {
			return spec, fmt.Errorf("input %d has no topic", i+1)
		}
		input, err := in.load()
		if err != nil {
			return spec, err
		}
		spec.Input = harness.Merge(spec.Input, input)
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

func (in Input) load() (input harness.Input, err error) {
	format := harness.Format{Encoding: in.Encoding, KeySeparator: in.KeySeparator}
	switch {
	case in.Events == "" && in.Schema == "":
		return input, fmt.Errorf("input %q has neither events nor a schema: give a file with one event on each line, or a JSON Schema to draw them from", in.Topic)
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
