// Package database reads the rows of a dump, and shares databases among scenarios.
package database

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/onceover-dev/onceover/harness/internal/text"
	"github.com/onceover-dev/onceover/properties/history"
)

// Parse reads one JSON object for each row. It keeps none of the dump in its
// errors, since a tool may have printed anything.
func Parse(dump []byte) (rows [][]byte, err error) {
	if dump, err = io.ReadAll(text.Decode(bytes.NewReader(dump))); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(dump))
	for {
		from := int(decoder.InputOffset())
		var row json.RawMessage
		switch err := decoder.Decode(&row); {
		case errors.Is(err, io.EOF):
			return rows, nil
		case err != nil || row[0] != '{':
			from = len(dump) - len(bytes.TrimLeft(dump[from:], " \t\r\n"))
			return nil, fmt.Errorf("line %d is not a JSON object: print one for each row, with no heading or count (in psql, -At with row_to_json)", 1+bytes.Count(dump[:from], []byte("\n")))
		}
		rows = append(rows, row)
	}
}

// Without returns the rows of a that b lacks, counting copies.
func Without(a, b [][]byte) (rest [][]byte) {
	copies := make(map[string]int, len(b))
	for _, row := range b {
		copies[string(row)]++
	}
	for _, row := range a {
		if copies[string(row)]--; copies[string(row)] < 0 {
			rest = append(rest, row)
		}
	}
	return rest
}

// A Changelog turns the dumps of a table into its updates, as a compacted topic
// would hold them. The updates show which way a total moves.
type Changelog struct {
	Updates []history.Record
	keys    []string
	current map[string][]byte
}

// Add takes the rows of a dump. Those that share a key become one array, which
// no right value equals.
func (c *Changelog) Add(rows []history.Record) {
	if c.current == nil {
		c.current = map[string][]byte{}
	}
	byKey := map[string][][]byte{}
	for _, row := range rows {
		key := string(row.Key)
		if _, known := c.current[key]; !known {
			c.keys, c.current[key] = append(c.keys, key), nil
		}
		byKey[key] = append(byKey[key], row.Value)
	}
	for _, key := range c.keys {
		var value []byte
		if values := byKey[key]; len(values) == 1 {
			value = values[0]
		} else if len(values) > 1 {
			slices.SortFunc(values, bytes.Compare)
			value = slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]"))
		}
		if !bytes.Equal(value, c.current[key]) {
			c.current[key], c.Updates = value, append(c.Updates, history.Record{Key: []byte(key), Value: value})
		}
	}
}

// Counters lists the columns whose numbers count up from row to row, as a serial
// ID's do. It leaves out those that may be copied from a field of the events, or be their offsets.
func Counters(rows, events [][]byte) (columns []string) {
	const fewest = 3
	given := slices.Collect(maps.Values(numbers(events)))
	for column, values := range numbers(rows) {
		counts := len(values) == len(rows) && len(rows) >= fewest && values[0] > 0
		for i := range values {
			counts = counts && values[i] == values[0]+int64(i)
		}
		copied := slices.ContainsFunc(given, func(field []int64) bool {
			return !slices.ContainsFunc(values, func(value int64) bool { _, found := slices.BinarySearch(field, value); return !found })
		})
		if counts && !copied {
			columns = append(columns, column)
		}
	}
	slices.Sort(columns)
	return columns
}

// numbers returns the whole numbers in each field of some JSON objects, sorted.
func numbers(objects [][]byte) map[string][]int64 {
	found := map[string][]int64{}
	for _, object := range objects {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(object, &fields) // anything else has no fields
		for name, value := range fields {
			if number, err := strconv.ParseInt(string(value), 10, 64); err == nil {
				found[name] = append(found[name], number)
			}
		}
	}
	for _, values := range found {
		slices.Sort(values)
	}
	return found
}
