package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	keptRows    = 12
	keptSources = 4
	keptRecords = 4
	keyRunes    = 80
	// The first findings' values have more room than the others.
	valueRunes        = 120
	findingValueRunes = 600
)

// A Status says how a row's two sides compare.
type Status string

// The statuses, in the order of their rows.
const (
	Wrong Status = "wrong"
	// Differs is for a difference that is allowed, or belongs to another violation.
	Differs Status = "differs"
	Agrees  Status = "agrees"
)

// A Row sets expected beside actual, for equal records or one key of a table.
type Row struct {
	Status Status `json:"status"`
	// Sources has one element at least. One with no record stands for inputs that are not known.
	Sources    []Source `json:"sources"`
	SourcesCut int      `json:"sources_cut,omitempty"`
	// Expected and Actual hold the last of Want and Got records.
	Expected []Record `json:"expected,omitempty"`
	Actual   []Record `json:"actual,omitempty"`
	Want     int      `json:"want"`
	Got      int      `json:"got"`
}

// A Source is an input behind a row, with its way through the timeline.
type Source struct {
	Record *Record `json:"record,omitempty"`
	// Path holds indexes of steps, and Turn the one where it went wrong.
	Path []int `json:"path,omitempty"`
	Turn *int  `json:"turn,omitempty"`

	lane string
}

// A Record is a key and a value, ready to be read.
type Record struct {
	Place string   `json:"place,omitempty"`
	Key   *Payload `json:"key,omitempty"`
	Value Payload  `json:"value"`
}

// A Payload is a key or a value.
type Payload struct {
	// Form is text, json, number, hex, empty or null.
	Form string `json:"form"`
	Text string `json:"text"`
	// Bytes is the size of the whole, if Text is only its beginning.
	Bytes int `json:"bytes,omitempty"`
}

// compare makes the rows. Their paths hold indexes into the history's steps.
func compare(h *history.History, v properties.Violation, tracer *properties.Tracer) (rows []Row, cut int) {
	pairs := properties.Pairs(h, v)
	for _, status := range []Status{Wrong, Differs, Agrees} {
		for _, pair := range pairs {
			if len(rows) < keptRows && statusOf(pair) == status {
				limit := valueRunes
				if status == Wrong && len(rows) < shownFindings {
					limit = findingValueRunes
				}
				rows = append(rows, newRow(h, v, tracer, pair, limit))
			}
		}
	}
	return rows, len(pairs) - len(rows)
}

func statusOf(pair properties.Pair) Status {
	switch {
	case pair.Finding != nil:
		return Wrong
	case pair.Agrees:
		return Agrees
	}
	return Differs
}

func newRow(h *history.History, v properties.Violation, tracer *properties.Tracer, pair properties.Pair, limit int) Row {
	row := Row{Status: statusOf(pair), Want: len(pair.Expected), Got: len(pair.Actual), SourcesCut: max(0, len(pair.Events)-keptSources)}
	// What is expected is all alike or, in a table, outdated by the last.
	for _, expected := range last(pair.Expected, 1) {
		if !expected.Absent {
			row.Expected = append(row.Expected, newRecord(expected.Record, "", limit))
		}
	}
	kept := keptRecords
	if v.IsTable() {
		kept = 1
	}
	for _, actual := range last(pair.Actual, kept) {
		at := ""
		if writesToTopic(h, v.Output) {
			at = fmt.Sprintf("%s@%d", lane(actual.Home()), actual.Offset)
		}
		row.Actual = append(row.Actual, newRecord(actual, at, limit))
	}
	events := first(tracer.Suspects(pair), keptSources)
	if len(events) == 0 {
		events = []int{properties.NoEvent}
	}
	for i, event := range events {
		trace := tracer.Trace(pair, event)
		source := Source{Path: trace.Steps}
		// Of equal records, only as many went wrong as the count is off by.
		if trace.Turn >= 0 && (v.IsTable() || i < max(row.Want-row.Got, row.Got-row.Want, 1)) {
			source.Turn = &trace.Turn
		}
		if event != properties.NoEvent {
			input := h.Input[event]
			source.lane = lane(input.Home())
			at := fmt.Sprintf("%s@%d", source.lane, input.Offset)
			if input.Offset < 0 {
				at = "never sent"
			}
			source.Record = new(newRecord(input, at, limit))
		}
		row.Sources = append(row.Sources, source)
	}
	return row
}

// writesToTopic tells a topic from a side effect or a store, whose records have no offsets.
func writesToTopic(h *history.History, output string) bool {
	return slices.ContainsFunc(h.Steps, func(step history.Step) bool {
		return step.Class == history.Produce && slices.ContainsFunc(step.Records, func(r history.Record) bool { return r.Topic == output })
	})
}

// renumber turns indexes into the history into those of the steps that were kept.
func (s *Source) renumber(position map[int]int) {
	var path []int
	var turn *int
	for _, at := range s.Path {
		if i, kept := position[at]; kept {
			if path = append(path, i); s.Turn != nil && *s.Turn == at {
				turn = &i
			}
		}
	}
	s.Path, s.Turn, s.lane = path, turn, ""
}

func newRecord(record history.Record, place string, limit int) Record {
	shown := Record{Place: place, Value: newPayload(record.Value, limit)}
	if record.Key != nil {
		shown.Key = new(newPayload(record.Key, keyRunes))
	}
	return shown
}

func newPayload(value []byte, limit int) Payload {
	var p Payload
	if p.Form, p.Text = properties.Present(value, limit); p.Form == "text" && json.Valid(value) {
		var compact bytes.Buffer
		if start := bytes.TrimSpace(value)[0]; (start == '{' || start == '[') && json.Compact(&compact, value) == nil {
			p.Form, p.Text = "json", properties.Printable(compact.String(), limit)
		}
	}
	if strings.HasSuffix(p.Text, "...") && len([]rune(p.Text)) > limit {
		p.Bytes = len(value)
	}
	return p
}

// spread indents JSON that is too long for a line.
func (p Payload) spread() string {
	const line = 36
	var indented bytes.Buffer
	if p.Form != "json" || len(p.Text) <= line || json.Indent(&indented, []byte(p.Text), "", " ") != nil {
		return p.Text
	}
	return indented.String()
}
