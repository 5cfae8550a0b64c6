package harness

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// keyProbes is how many events are drawn to see that a generator has a field.
const keyProbes = 50

// KeyedBy takes each event's key from its JSON value, by a dotted path. A string
// gives its text, and any other value its JSON. An event where the field is null
// or absent keeps the key it had, and it is an error if all do.
func (in Input) KeyedBy(path string) Input {
	if in.err != nil || in.none {
		return in
	}
	fields := strings.Split(path, ".")
	hasField := func(event Record) bool { return fieldOf(event.Value, fields) != nil }
	rekey := func(event Record) Record {
		if key := fieldOf(event.Value, fields); key != nil {
			event.Key = key
		}
		return event
	}
	keyed := []Input{{avro: in.avro}}
	for _, s := range in.sources {
		events := slices.Clone(s.listed)
		if s.generator != nil {
			for seed := range keyProbes {
				events = append(events, s.generator.Example(seed))
			}
		}
		if !slices.ContainsFunc(events, hasField) {
			return Input{err: fmt.Errorf("no event for %s has the key field %q: give a dotted path into a value such as %.200s", s.topic, path, events[0].Value)}
		}
		if s.generator != nil {
			keyed = append(keyed, Records(s.topic, rapid.Map(s.generator, rekey)))
			continue
		}
		for i, event := range events {
			events[i] = rekey(event)
		}
		keyed = append(keyed, List(s.topic, events...))
	}
	return Merge(keyed...)
}

// fieldOf is nil for a field that is null or absent.
func fieldOf(value []byte, path []string) []byte {
	for _, name := range path {
		var object map[string]json.RawMessage
		if json.Unmarshal(value, &object) != nil {
			return nil
		}
		value = object[name]
	}
	var text *string
	switch {
	case json.Unmarshal(value, &text) != nil:
		return value
	case text == nil:
		return nil
	}
	return []byte(*text)
}
