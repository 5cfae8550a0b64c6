package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness/internal/avro"
	"github.com/onceover-dev/onceover/harness/internal/eventfile"
	"github.com/onceover-dev/onceover/harness/internal/stage"
	"github.com/onceover-dev/onceover/properties/history"
)

// drawnKeys is few enough for events to share keys.
const drawnKeys = 16

// Avro names the .avsc files of a topic, whose records travel in the Confluent
// wire format. Events, models, cases and reports have them as JSON. The schemas
// are in the registry at [Env.Registry] or {registry}, as TOPIC-value and TOPIC-key.
type Avro struct{ Value, Key string }

func (a Avro) load(name string) (topic avro.Topic, err error) {
	if topic.Name = name; a.Value != "" {
		topic.Value, err = avro.Load(a.Value)
	}
	if a.Key != "" && err == nil {
		topic.Key, err = avro.Load(a.Key)
	}
	return topic, err
}

// Draw draws a topic's events from the schemas.
func (a Avro) Draw(topic string) Input {
	schemas, err := a.load(topic)
	if err == nil && schemas.Value == nil {
		err = errors.New("there is none for its values")
	}
	draw := func(seed uint64) (event Record, err error) {
		if event.Value, err = schemas.Value.Draw(seed); err == nil && schemas.Key != nil {
			event.Key, err = schemas.Key.Draw(seed % drawnKeys)
		}
		return event, err
	}
	for seed := uint64(0); seed < keyProbes && err == nil; seed++ {
		_, err = draw(seed)
	}
	if err != nil {
		return Input{err: fmt.Errorf("the Avro schema for %s: %w", topic, err)}
	}
	return a.declare(Records(topic, rapid.Custom(func(t *rapid.T) Record {
		event, err := draw(uint64(spread(t, 1<<20)))
		if err != nil {
			t.Skip(err)
		}
		return event
	})))
}

// declare has an input's topics written with these schemas.
func (a Avro) declare(in Input) Input {
	for _, topic := range in.Topics() {
		if a != (Avro{}) {
			in.avro = append(in.avro, Topic{Name: topic, Avro: a})
		}
	}
	return in
}

// fitting refuses a line that does not fit the schemas.
func (a Avro) fitting(parse eventfile.Parser) (eventfile.Parser, error) {
	schemas, err := a.load("")
	return func(line []byte) (Record, error) {
		event, err := parse(line)
		if err == nil {
			event = schemas.Unframe(event)
			_, err = schemas.Encode(event)
		}
		return event, err
	}, err
}

// avroTopics loads the schemas that the inputs and the topics name.
func (s *Spec) avroTopics() (topics []avro.Topic, _ error) {
	declared := map[string]Avro{}
	for _, topic := range slices.Concat(s.Input.avro, s.Topics) {
		if topic.Avro == (Avro{}) || topic.Avro == declared[topic.Name] {
			continue
		}
		if _, twice := declared[topic.Name]; twice {
			return nil, fmt.Errorf("topic %q is given two different sets of Avro schemas: keep one", topic.Name)
		}
		schemas, err := topic.Avro.load(topic.Name)
		if err != nil {
			return nil, fmt.Errorf("the Avro schema for %s: %w", topic.Name, err)
		}
		declared[topic.Name], topics = topic.Avro, append(topics, schemas)
	}
	return topics, nil
}

// runWithRegistry writes the events in Avro, and hands back a history in JSON.
func (w *world) runWithRegistry(config stage.Config) (*stage.Outcome, error) {
	if !w.spec.Registry {
		return stage.Run(w.ctx, config)
	}
	registry, err := avro.Start(w.spec.outside.avro)
	if err != nil {
		return nil, err
	}
	defer registry.Close()
	w.registry = registry.Address()
	events, complete := config.Events, config.Complete
	config.Codec = registry
	config.Events, err = registry.Encode(events)
	config.Topics = slices.Clone(config.Topics)
	for i := 0; i < len(config.Topics) && err == nil; i++ {
		config.Topics[i].Preloaded, err = registry.Encode(config.Topics[i].Preloaded)
	}
	if err != nil {
		return nil, err
	}
	decoded := func(h history.History) *history.History {
		h.Input, h.Output = slices.Clone(h.Input), maps.Clone(h.Output)
		for i, event := range events[:min(len(events), len(h.Input))] {
			h.Input[i].Key, h.Input[i].Value = event.Key, event.Value
		}
		for name, records := range h.Output {
			h.Output[name] = registry.Decode(records)
		}
		for i := range h.Steps {
			h.Steps[i].Records = registry.Decode(h.Steps[i].Records)
		}
		return &h
	}
	if complete != nil {
		config.Complete = func(h *history.History) bool { return complete(decoded(*h)) }
	}
	outcome, err := stage.Run(w.ctx, config)
	if err == nil {
		outcome.History = decoded(*outcome.History)
	}
	return outcome, err
}
