package eventfile

import (
	"hash/fnv"
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

// A file past either of these is sampled.
const (
	keptEvents = 20_000
	keptBytes  = 64 << 20
)

// A sample is thinned by halves, and by whole keys, so that a key's events
// still begin with its first. The first event of each shape is kept regardless.
type sample struct {
	entries []entry
	bytes   int
	mask    uint64
	full    bool
	shapes  Shapes
}

type entry struct {
	event history.Record
	hash  uint64
}

func (s *sample) add(event history.Record, line int) {
	hash := uint64(line)
	if event.Key != nil {
		hasher := fnv.New64a()
		_, _ = hasher.Write(event.Key) // a hash does not fail
		hash = hasher.Sum64() >> 8
	}
	if s.shapes.First(event.Value) && (s.full || s.mask != 0) {
		// It passes every mask. One from before the first thinning is marked then.
		s.entries = append(s.entries, entry{event, 0})
		return
	}
	if s.full || hash&s.mask != 0 {
		return
	}
	s.entries, s.bytes = append(s.entries, entry{event, hash}), s.bytes+size(event)
	if len(s.entries) < keptEvents && s.bytes < keptBytes {
		return
	}
	var shapes Shapes
	for i := range s.entries {
		if shapes.First(s.entries[i].event.Value) {
			s.entries[i].hash = 0
		}
	}
	s.mask = s.mask<<1 | 1
	thinned := slices.DeleteFunc(slices.Clone(s.entries), func(e entry) bool { return e.hash&s.mask != 0 })
	// With few keys, thinning keeps nearly all or nearly none. The start of the file will do.
	if s.full = len(thinned) < len(s.entries)/4 || len(thinned) > len(s.entries)*3/4; s.full {
		return
	}
	s.entries, s.bytes = thinned, 0
	for _, e := range thinned {
		s.bytes += size(e.event)
	}
}

func (s *sample) events() []history.Record {
	events := make([]history.Record, len(s.entries))
	for i, entry := range s.entries {
		events[i] = entry.event
	}
	return events
}
