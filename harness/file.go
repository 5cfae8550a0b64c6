package harness

import (
	"fmt"

	"github.com/onceover-dev/onceover/harness/internal/eventfile"
)

// File takes a topic's events from a file with one value on each line, as
// "kcat -P" reads it. A large file is sampled.
func File(topic, path string) Input { return Format{}.File(topic, path) }

// A Format says how a file holds its events.
type Format struct {
	// KeySeparator splits each line into a key and a value, at its first occurrence.
	KeySeparator string
}

// File is like the function [File], for this format.
func (f Format) File(topic, path string) Input {
	events, err := eventfile.Read(path, eventfile.Lines(f.KeySeparator))
	if err != nil {
		return Input{err: fmt.Errorf("the events for %s: %w", topic, err)}
	}
	return List(topic, events...)
}
