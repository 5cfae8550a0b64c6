// Package eventfile reads events from files.
package eventfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/onceover-dev/onceover/harness/internal/text"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	// maxLine leaves room for a record of a broker's largest size, escaped.
	maxLine = 8 << 20
	// A file that may not be sampled is refused past either of these.
	mostRecords = 100_000
	mostBytes   = 64 << 20
)

// A Parser turns one line into an event. It must copy what it keeps.
type Parser func(line []byte) (history.Record, error)

// Limited refuses an event of more than limit bytes.
func (parse Parser) Limited(limit int) Parser {
	return func(line []byte) (history.Record, error) {
		event, err := parse(line)
		if err == nil && size(event) > limit {
			err = fmt.Errorf("the event has %d bytes, and a broker takes at most %d: shorten it or leave it out", size(event), limit)
		}
		return event, err
	}
}

// Sample returns a file's events in their order, or some of a large file's.
func Sample(path string, parse Parser) ([]history.Record, error) {
	var kept sample
	err := read(path, parse, func(event history.Record, line int) error {
		kept.add(event, line)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return kept.events(), nil
}

// All returns every event of a file, in their order.
func All(path string, parse Parser) ([]history.Record, error) {
	var events []history.Record
	total := 0
	err := read(path, parse, func(event history.Record, _ int) error {
		if total += size(event); len(events) == mostRecords || total > mostBytes {
			return fmt.Errorf("the file passes the limit of %d records or %d MiB: keep only the records that the events need", mostRecords, mostBytes>>20)
		}
		events = append(events, event)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return events, nil
}

func read(path string, parse Parser, keep func(event history.Record, line int) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	if err := scan(file, parse, keep); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// scan skips blank lines.
func scan(r io.Reader, parse Parser, keep func(event history.Record, line int) error) error {
	lines := bufio.NewScanner(text.Decode(r))
	lines.Buffer(nil, maxLine)
	number, empty := 0, true
	for lines.Scan() {
		if number++; len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		event, err := parse(lines.Bytes())
		if err == nil {
			err = keep(event, number)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		empty = false
	}
	err := lines.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than the limit of %d MiB: write one event on each line", number+1, maxLine>>20)
	case err == nil && empty:
		return errors.New("it holds no events: write one on each line")
	}
	return err
}

func size(event history.Record) int {
	total := len(event.Key) + len(event.Value)
	for _, header := range event.Headers {
		total += len(header.Key) + len(header.Value)
	}
	return total
}
