// Package eventfile reads events from files.
package eventfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"slices"

	"github.com/onceover-dev/onceover/harness/internal/text"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	// maxLine leaves room for a record of a broker's largest size, escaped.
	maxLine = 8 << 20
	// A file past either of these is sampled.
	keptEvents = 20_000
	keptBytes  = 64 << 20
)

// A Parser turns one line into an event. It must copy what it keeps.
type Parser func(line []byte) (history.Record, error)

// Lines parses a line as a value, after a key if there is a separator. As in
// kcat, a line without the separator has a null key.
func Lines(keySeparator string) Parser {
	return func(line []byte) (history.Record, error) {
		line = bytes.Clone(line)
		if key, value, keyed := bytes.Cut(line, []byte(keySeparator)); keyed && keySeparator != "" {
			return history.Record{Key: key, Value: value}, nil
		}
		return history.Record{Value: line}, nil
	}
}

// Read returns a file's events in their order, skipping blank lines.
func Read(path string, parse Parser) ([]history.Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	events, err := scan(file, parse)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return events, nil
}

func scan(r io.Reader, parse Parser) ([]history.Record, error) {
	lines := bufio.NewScanner(text.Decode(r))
	lines.Buffer(nil, maxLine)
	var kept sample
	number := 0
	for lines.Scan() {
		if number++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		event, err := parse(lines.Bytes())
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		kept.add(event, number)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than the limit of %d MiB: write one event on each line", number+1, maxLine>>20)
	case err != nil:
		return nil, err
	case len(kept.entries) == 0:
		return nil, errors.New("it holds no events: write one on each line")
	}
	events := make([]history.Record, len(kept.entries))
	for i, entry := range kept.entries {
		events[i] = entry.event
	}
	return events, nil
}

// A sample is thinned by halves, and by whole keys, so that a key's events
// still begin with its first.
type sample struct {
	entries []entry
	bytes   int
	mask    uint64
	full    bool
}

type entry struct {
	event history.Record
	hash  uint64
}

func size(event history.Record) int { return len(event.Key) + len(event.Value) }

func (s *sample) add(event history.Record, line int) {
	hash := uint64(line)
	if event.Key != nil {
		hasher := fnv.New64a()
		_, _ = hasher.Write(event.Key) // a hash does not fail
		hash = hasher.Sum64() >> 8
	}
	if s.full || hash&s.mask != 0 {
		return
	}
	s.entries, s.bytes = append(s.entries, entry{event, hash}), s.bytes+size(event)
	if len(s.entries) < keptEvents && s.bytes < keptBytes {
		return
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
