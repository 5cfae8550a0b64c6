package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness/internal/eventfile"
)

// An Input is where a processor's events come from.
type Input struct {
	sources []source
	// avro holds the topics that have schemas.
	avro []Topic
	none bool
	err  error
}

// A source is one topic's events: a generator, or the records of a file.
type source struct {
	topic     string
	generator *rapid.Generator[Record]
	listed    []Record
	// byKey groups the indexes of listed, with each null key on its own.
	byKey [][]int
	// groups finds each key that is not null in byKey.
	groups map[string]int
	// unusual holds the index of the first event of each shape.
	unusual []int
}

// Records draws a topic's events from a generator. Only their keys, values,
// headers and times count, and a zero time is filled in.
func Records(topic string, events *rapid.Generator[Record]) Input {
	if events == nil {
		return Input{err: fmt.Errorf("the input %q has no generator: pass one, such as rapid.Custom(draw)", topic)}
	}
	return Input{sources: []source{{topic: topic, generator: events}}}
}

// JSON draws a topic's events from a generator, as JSON values with null keys.
func JSON[T any](topic string, values *rapid.Generator[T]) Input {
	if values == nil {
		return Records(topic, nil)
	}
	return Records(topic, rapid.Map(values, func(value T) Record {
		encoded, err := json.Marshal(value)
		if err != nil {
			panic(err)
		}
		return Record{Value: encoded}
	}))
}

// List takes a topic's events from a list, a sample at a time. The events of
// one key keep their order, and begin with its first.
func List(topic string, events ...Record) Input {
	if len(events) == 0 {
		return Input{err: fmt.Errorf("the input %q has no events", topic)}
	}
	s := source{topic: topic, listed: events, groups: map[string]int{}}
	var shapes eventfile.Shapes
	for i, event := range events {
		if shapes.First(event.Value) {
			s.unusual = append(s.unusual, i)
		}
		group, known := s.groups[string(event.Key)]
		if !known || event.Key == nil {
			group, s.byKey = len(s.byKey), append(s.byKey, nil)
		}
		if event.Key != nil {
			s.groups[string(event.Key)] = group
		}
		s.byKey[group] = append(s.byKey[group], i)
	}
	return Input{sources: []source{s}}
}

// Merge interleaves the events of several inputs.
func Merge(inputs ...Input) (merged Input) {
	for _, input := range inputs {
		merged.sources, merged.err = append(merged.sources, input.sources...), cmp.Or(merged.err, input.err)
		merged.avro = append(merged.avro, input.avro...)
	}
	return merged
}

// NoInput is the input of a producer alone, whose Run returns nil when it is done.
func NoInput() Input { return Input{none: true} }

// Err says why the input cannot be used, as a check of it would.
func (in Input) Err() error { return in.err }

// Topics lists the topics that the events go to.
func (in Input) Topics() (topics []string) {
	for _, s := range in.sources {
		if !slices.Contains(topics, s.topic) {
			topics = append(topics, s.topic)
		}
	}
	return topics
}

// listed counts the events that come from lists.
func (in Input) listed() (count int) {
	for _, s := range in.sources {
		count += len(s.listed)
	}
	return count
}
