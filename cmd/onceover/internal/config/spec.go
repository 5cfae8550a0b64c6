package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
)

// Spec reads the events, schemas and preloads that f names.
func (f File) Spec() (harness.Spec, error) {
	spec := harness.Spec{
		Name: f.Name, Guarantee: f.Guarantee, Partitions: f.Partitions, OldTransactions: f.OldTransactions,
		Faults: f.Faults, Instances: f.Instances, Scenarios: f.Scenarios, Budget: f.Budget, Seed: f.Seed,
		Workers: f.Workers, NoSkip: f.NoSkip, StartTimeout: f.StartTimeout, Registry: f.Registry,
	}
	spec.Command = &harness.Command{Args: f.Command, Dir: f.Dir, Env: f.Env, FixedAddress: f.FixedAddress}
	switch {
	case len(f.Inputs) == 0:
		return spec, errors.New(`there is no input: name the topic that the command reads, with --in or under "inputs"`)
	case len(f.Outputs) == 0:
		return spec, errors.New(`there is no output: name the topic that the command writes, with --out or under "outputs"`)
	}
	for _, d := range f.Dependencies {
		spec.Dependencies = append(spec.Dependencies, harness.Dependency{Name: d.Name, Address: d.Address, ResetCommand: d.Reset, Env: d.Env, Dir: d.Dir})
	}
	for i, o := range f.Outputs {
		output, err := o.output()
		switch {
		case err != nil:
			return spec, fmt.Errorf("output %d %w", i+1, err)
		case o.Guarantee == "" && f.Guarantee == "":
			return spec, fmt.Errorf(`output %q has no guarantee: set --guarantee or "guarantee" to at-most-once, at-least-once or exactly-once`, output.Name)
		}
		spec.Outputs = append(spec.Outputs, output)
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
		spec.Topics = append(spec.Topics, harness.Topic{Name: t.Name, Partitions: t.Partitions, Compact: t.Compact, Preload: preload, Avro: harness.Avro{Value: t.Avro, Key: t.KeyAvro}})
	}
	for _, o := range f.Outputs {
		if o.Avro == "" && o.KeyAvro == "" {
			continue
		}
		i := slices.IndexFunc(spec.Topics, func(t harness.Topic) bool { return t.Name == o.Topic })
		if i < 0 {
			i, spec.Topics = len(spec.Topics), append(spec.Topics, harness.Topic{Name: o.Topic})
		}
		avro := &spec.Topics[i].Avro
		avro.Value, avro.Key = cmp.Or(o.Avro, avro.Value), cmp.Or(o.KeyAvro, avro.Key)
	}
	return spec, nil
}

func (o Output) output() (harness.Output, error) {
	output := harness.Output{
		Name: cmp.Or(o.Name, o.Topic+o.Database+o.HTTP), Guarantee: o.Guarantee, Table: o.Table, Ordered: o.Ordered, Together: o.Together,
		OnePerInput: o.OnePerInput, Ignore: o.Ignore, Identity: o.Identity,
	}
	switch places := slices.DeleteFunc([]string{o.Topic, o.Database, o.HTTP}, func(name string) bool { return name == "" }); {
	case len(places) == 0:
		return output, errors.New(`has no topic: give it a "topic", a "database" or "http"`)
	case len(places) > 1:
		return output, errors.New(`has more than one of "topic", "database" and "http": make each an output of its own`)
	case o.Topic == "" && o.Avro+o.KeyAvro != "":
		return output, errors.New(`has an Avro schema, which goes with "topic"`)
	case o.Database == "" && len(o.Name)+len(o.Dump)+len(o.Key) > 0:
		return output, errors.New(`has a name, a dump or a key, which go with "database"`)
	case o.HTTP == "" && len(o.IdempotencyKey)+len(o.Replies) > 0:
		return output, errors.New(`has an idempotency key or replies, which go with "http"`)
	case o.Database != "":
		output.Database = &harness.Database{Dependency: o.Database, DumpCommand: o.Dump, Key: o.Key}
	case o.HTTP != "":
		output.HTTP = &harness.HTTP{IdempotencyKey: o.IdempotencyKey}
		for _, reply := range o.Replies {
			output.HTTP.Replies = append(output.HTTP.Replies, harness.Reply(reply))
		}
	}
	return output, nil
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
func (in Input) MadeUp() bool { return in.Events == "" && in.Schema == "" && in.Avro == "" }

func (in Input) load() (input harness.Input, err error) {
	format := harness.Format{Encoding: in.Encoding, KeySeparator: in.KeySeparator, Avro: harness.Avro{Value: in.Avro, Key: in.KeyAvro}}
	switch {
	case in.Schema != "" && format.Avro != harness.Avro{}:
		return input, fmt.Errorf("input %q has both a JSON Schema and an Avro schema: keep one", in.Topic)
	case in.Events == "" && in.Avro == "" && in.KeyAvro != "":
		return input, fmt.Errorf(`input %q has a schema for its keys alone: give it "events", or "avro" to draw them from`, in.Topic)
	case in.MadeUp():
		input = harness.JSON(in.Topic, madeUp)
	case in.Events != "" && in.Schema != "":
		return input, fmt.Errorf("input %q has both events and a schema: keep one", in.Topic)
	case in.Events == "" && in.Encoding+in.KeySeparator != "":
		return input, fmt.Errorf("input %q is drawn from a schema: leave out encoding and key-separator, which are for a file of events", in.Topic)
	case in.KeyField != "" && in.KeySeparator != "":
		return input, fmt.Errorf("input %q has both a key-field and a key-separator: keep one", in.Topic)
	case in.Schema != "":
		input = harness.Schema(in.Topic, in.Schema)
	case in.Events == "":
		input = format.Avro.Draw(in.Topic)
	default:
		input = format.File(in.Topic, in.Events)
	}
	if in.KeyField != "" {
		input = input.KeyedBy(in.KeyField)
	}
	return input, input.Err()
}

func (t Topic) preload() ([]harness.Record, error) {
	format := harness.Format{Encoding: t.Encoding, KeySeparator: t.KeySeparator, Avro: harness.Avro{Value: t.Avro, Key: t.KeyAvro}}
	if t.Preload == "" {
		if t.Encoding+t.KeySeparator != "" {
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
