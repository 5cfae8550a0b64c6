package harness

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/onceover-dev/onceover/harness/internal/eventfile"
)

// File takes a topic's events from a file with one value on each line, as
// "kcat -P" reads it. A large file is sampled.
func File(topic, path string) Input { return Format{}.File(topic, path) }

// A Format says how a file holds its events.
type Format struct {
	// Encoding is "lines" for one value on each line, "kcat" for what "kcat -J"
	// prints, or "kcat-base64" for that with keys, payloads and header values in
	// base64. The default is lines, but refuses a file that plainly is not.
	Encoding string
	// KeySeparator splits each line into a key and a value, at its first occurrence.
	KeySeparator string
	// Avro has each line checked against these schemas, and sent in Avro.
	Avro Avro
}

// File is like the function [File], for this format.
func (f Format) File(topic, path string) Input {
	events, err := f.read(path, eventfile.Sample)
	if err != nil {
		return Input{err: fmt.Errorf("the events for %s: %w", topic, err)}
	}
	return f.Avro.declare(List(topic, events...))
}

// Read returns all the records of a file, as for [Topic.Preload]. It refuses
// more than 100,000 of them, or 64 MiB.
func (f Format) Read(path string) ([]Record, error) { return f.read(path, eventfile.All) }

func (f Format) read(path string, collect func(string, eventfile.Parser) ([]Record, error)) ([]Record, error) {
	var parse eventfile.Parser
	switch f.Encoding {
	case "":
		parse = eventfile.Lines(f.KeySeparator).Unmistaken()
	case "lines":
		parse = eventfile.Lines(f.KeySeparator)
	case "kcat":
		parse = eventfile.Kcat
	case "kcat-base64":
		parse = eventfile.KcatBase64
	default:
		return nil, fmt.Errorf("there is no encoding %q: use lines, kcat or kcat-base64", f.Encoding)
	}
	if f.KeySeparator != "" && f.Encoding != "" && f.Encoding != "lines" {
		return nil, fmt.Errorf("the encoding %s has keys of its own: leave out the key separator", f.Encoding)
	}
	parse, err := f.Avro.fitting(parse)
	if err != nil {
		return nil, err
	}
	events, err := collect(path, parse.Limited(maxRecordBytes))
	switch {
	case err != nil:
		return nil, err
	case f.KeySeparator != "" && !slices.ContainsFunc(events, func(event Record) bool { return event.Key != nil }):
		return nil, fmt.Errorf("%s: no line has the key separator %q: give the one that the file uses, or leave it out", path, f.KeySeparator)
	case f.Encoding == "" && len(events) == 1 && bytes.HasPrefix(events[0].Value, []byte("[{")):
		return nil, fmt.Errorf(`%s is one JSON array: write one event on each line, or set the encoding to "lines" to send it as it is`, path)
	}
	return events, nil
}
