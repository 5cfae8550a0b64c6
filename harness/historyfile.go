package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/onceover-dev/onceover/harness/internal/text"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	historyFormat   = 1
	maxHistoryBytes = 256 << 20
)

// A historyFile is one run and what was expected of it. docs/formats.md describes it.
type historyFile struct {
	Format    int             `json:"format"`
	Processor string          `json:"processor"`
	Ending    history.Ending  `json:"ending"`
	Faults    []string        `json:"faults"`
	Input     []savedRecord   `json:"input"`
	Outputs   []savedOutput   `json:"outputs"`
	Positions []savedPosition `json:"positions"`
	Steps     []savedStep     `json:"steps"`
	Logs      map[int]string  `json:"logs,omitempty"`
}

type savedRecord struct {
	caseEvent
	Offset int64 `json:"offset"`
}

type savedOutput struct {
	savedRule
	Expected []savedExpected `json:"expected"`
	Records  []savedRecord   `json:"records"`
	Aborted  int             `json:"aborted,omitempty"`
}

type savedRule struct {
	Output    string               `json:"name"`
	Guarantee properties.Guarantee `json:"guarantee"`
	Table     bool                 `json:"table,omitempty"`
	Ordered   bool                 `json:"ordered,omitempty"`
	Together  bool                 `json:"together,omitempty"`
	Wavering  bool                 `json:"wavering,omitempty"`
	Ignore    []string             `json:"ignore,omitempty"`
	Identity  string               `json:"identity,omitempty"`
}

type savedExpected struct {
	savedRecord
	Event      int  `json:"event"`
	Last       bool `json:"last,omitempty"`
	Absent     bool `json:"absent,omitempty"`
	Overwrites bool `json:"overwrites,omitempty"`
	Unfixed    bool `json:"unfixed,omitempty"`
	Held       bool `json:"held,omitempty"`
}

type savedPartition struct {
	Topic string `json:"topic"`
	Index int32  `json:"partition"`
}

type savedPosition struct {
	savedPartition
	Committed int64 `json:"committed"`
	End       int64 `json:"end"`
}

type savedSpan struct {
	savedPartition
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

type savedStep struct {
	At            time.Duration `json:"nanoseconds"`
	Instance      int           `json:"instance"`
	Class         history.Class `json:"class"`
	N             int           `json:"n"`
	Spans         []savedSpan   `json:"spans,omitempty"`
	Records       []savedRecord `json:"records,omitempty"`
	Fate          history.Fate  `json:"fate,omitempty"`
	Error         string        `json:"error,omitempty"`
	Fault         string        `json:"fault,omitempty"`
	Transactional bool          `json:"transactional,omitempty"`
	Idempotent    bool          `json:"idempotent,omitempty"`
	WeakAcks      bool          `json:"weak_acks,omitempty"`
	NoAcks        bool          `json:"no_acks,omitempty"`
	Abort         bool          `json:"abort,omitempty"`
	Anonymous     bool          `json:"anonymous,omitempty"`
	Dependency    string        `json:"dependency,omitempty"`
	Gist          string        `json:"gist,omitempty"`
	ReplyBytes    int           `json:"reply_bytes,omitempty"`
	HTTP          bool          `json:"http,omitempty"`
}

func saveRecord(r Record) savedRecord { return savedRecord{saveEvent(r), r.Offset} }

func (s savedRecord) open() Record {
	record := s.caseEvent.open()
	record.Offset = s.Offset
	return record
}

func saveExpected(e properties.Expected) savedExpected {
	return savedExpected{saveRecord(e.Record), e.Event, e.Last, e.Absent, e.Overwrites, e.Unfixed, e.Held}
}

func (s savedExpected) open() properties.Expected {
	return properties.Expected{Record: s.savedRecord.open(), Event: s.Event, Last: s.Last, Absent: s.Absent, Overwrites: s.Overwrites, Unfixed: s.Unfixed, Held: s.Held}
}

func saveStep(s history.Step) savedStep {
	spans := convert(s.Spans, func(s history.Span) savedSpan { return savedSpan{savedPartition(s.Partition), s.From, s.To} })
	return savedStep{
		s.At, s.Instance, s.Class, s.N, spans, convert(s.Records, saveRecord), s.Fate, s.Error, s.Fault,
		s.Transactional, s.Idempotent, s.WeakAcks, s.NoAcks, s.Abort, s.Anonymous, s.Dependency, s.Gist, s.ReplyBytes, s.HTTP,
	}
}

func (s savedStep) open() history.Step {
	spans := convert(s.Spans, func(s savedSpan) history.Span {
		return history.Span{Partition: history.Partition(s.savedPartition), From: s.From, To: s.To}
	})
	return history.Step{
		At: s.At, Instance: s.Instance, Class: s.Class, N: s.N, Spans: spans, Records: convert(s.Records, savedRecord.open), Fate: s.Fate, Error: s.Error, Fault: s.Fault,
		Transactional: s.Transactional, Idempotent: s.Idempotent, WeakAcks: s.WeakAcks, NoAcks: s.NoAcks, Abort: s.Abort, Anonymous: s.Anonymous,
		Dependency: s.Dependency, Gist: s.Gist, ReplyBytes: s.ReplyBytes, HTTP: s.HTTP,
	}
}

func encodeHistory(processor string, h *history.History, expectations []*properties.Expectation) ([]byte, error) {
	file := historyFile{Format: historyFormat, Processor: processor, Ending: h.Ending, Faults: h.Faults, Input: convert(h.Input, saveRecord), Steps: convert(h.Steps, saveStep), Logs: h.Logs}
	file.Positions = convert(h.Positions, func(p history.Position) savedPosition {
		return savedPosition{savedPartition(p.Partition), p.Committed, p.End}
	})
	for _, e := range expectations {
		file.Outputs = append(file.Outputs, savedOutput{savedRule(e.Rule), convert(e.Records(), saveExpected), convert(h.Output[e.Output], saveRecord), h.Aborted[e.Output]})
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(file); err != nil {
		return nil, err
	}
	if data.Len() > maxHistoryBytes {
		return nil, fmt.Errorf("the history is larger than the limit of %d MiB", maxHistoryBytes>>20)
	}
	return data.Bytes(), nil
}

func readHistory(path string) (*history.History, []*properties.Expectation, error) {
	data, err := text.ReadFile(path, maxHistoryBytes)
	if err != nil {
		return nil, nil, err
	}
	h, expectations, err := decodeHistory(data)
	if err != nil {
		err = fmt.Errorf("the history %s is damaged: %w", path, err)
	}
	return h, expectations, err
}

func decodeHistory(data []byte) (*history.History, []*properties.Expectation, error) {
	var file historyFile
	if err := decodeVersioned(data, historyFormat, &file); err != nil {
		return nil, nil, err
	}
	switch {
	case len(file.Outputs) == 0:
		return nil, nil, errors.New(`it has no "outputs"`)
	case !slices.Contains([]history.Ending{history.Settled, history.Looping, history.Interrupted}, file.Ending):
		return nil, nil, fmt.Errorf(`its "ending" is %q, not settled, looping or interrupted`, file.Ending)
	}
	h := &history.History{
		Input: convert(file.Input, savedRecord.open), Steps: convert(file.Steps, savedStep.open), Faults: file.Faults, Ending: file.Ending, Logs: file.Logs,
		Output: map[string][]Record{}, Aborted: map[string]int{},
	}
	h.Positions = convert(file.Positions, func(p savedPosition) history.Position {
		return history.Position{Partition: history.Partition(p.savedPartition), Committed: p.Committed, End: p.End}
	})
	var expectations []*properties.Expectation
	for _, output := range file.Outputs {
		var err error
		if output.Guarantee, err = properties.ParseGuarantee(string(output.Guarantee)); err != nil {
			return nil, nil, err
		}
		if _, twice := h.Aborted[output.Output]; twice {
			return nil, nil, fmt.Errorf("it has the output %q twice", output.Output)
		}
		for _, expected := range output.Expected {
			if expected.Event < properties.NoEvent || expected.Event >= len(h.Input) {
				return nil, nil, fmt.Errorf("%q expects a record of event %d, and the input has %d", output.Output, expected.Event, len(h.Input))
			}
		}
		h.Output[output.Output], h.Aborted[output.Output] = convert(output.Records, savedRecord.open), output.Aborted
		expectations = append(expectations, properties.Expect(properties.Rule(output.savedRule), convert(output.Expected, savedExpected.open)))
	}
	return h, expectations, nil
}
