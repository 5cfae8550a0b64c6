package harness

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness/internal/text"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	caseFormat    = 1
	maxCaseBytes  = 256 << 20
	maxCaseEvents = 1_000_000
)

// A Case is a saved scenario. docs/formats.md describes its file.
type Case struct {
	// Processor, Guarantee and Kind say what the case was found to break.
	Processor string
	Guarantee properties.Guarantee
	Kind      properties.Kind
	Scenario
	// Origin is as in [Spec].
	Origin json.RawMessage
	// Path is the file that it was read from.
	Path string
}

type caseFile struct {
	Format          int                  `json:"format"`
	Processor       string               `json:"processor"`
	Guarantee       properties.Guarantee `json:"guarantee"`
	Kind            properties.Kind      `json:"kind,omitempty"`
	Origin          json.RawMessage      `json:"origin,omitempty"`
	Instances       int                  `json:"instances"`
	OldTransactions bool                 `json:"old_transactions,omitempty"`
	Faults          []faults.Fault       `json:"faults"`
	Events          []caseEvent          `json:"events"`
}

type caseEvent struct {
	Wave      wave         `json:"wave"`
	Topic     string       `json:"topic"`
	Partition int32        `json:"partition"`
	Key       payload      `json:"key"`
	Value     payload      `json:"value"`
	Headers   []caseHeader `json:"headers,omitempty"`
	Time      time.Time    `json:"time"`
}

type caseHeader struct {
	Key   payload `json:"key"`
	Value payload `json:"value"`
}

// A wave is written as its number, or as "last".
type wave int

func (w wave) MarshalJSON() ([]byte, error) {
	if w == history.LastWave {
		return []byte(`"last"`), nil
	}
	return json.Marshal(int(w))
}

func (w *wave) UnmarshalJSON(data []byte) error {
	if bytes.EqualFold(data, []byte(`"last"`)) {
		*w = history.LastWave
	} else if json.Unmarshal(data, (*int)(w)) != nil {
		return fmt.Errorf(`a wave is a number or "last", not %.40s`, data)
	}
	return nil
}

// A payload is written as null, as a string if it is text, or else as {"base64": ...}.
type payload []byte

func (p payload) MarshalJSON() ([]byte, error) {
	switch {
	case p == nil:
		return []byte("null"), nil
	case utf8.Valid(p) && !bytes.Contains(p, []byte{0}):
		return encodeJSON(string(p))
	}
	return json.Marshal(map[string]string{"base64": base64.StdEncoding.EncodeToString(p)})
}

func (p *payload) UnmarshalJSON(data []byte) (err error) {
	var value any
	_ = json.Unmarshal(data, &value) // the decoder has checked the syntax
	object, _ := value.(map[string]any)
	if plain, isText := value.(string); isText {
		*p = payload(plain)
	} else if encoded, isBinary := object["base64"].(string); isBinary && len(object) == 1 {
		*p, err = base64.StdEncoding.DecodeString(encoded)
	} else if value != nil {
		err = fmt.Errorf(`a key or a value is null, a string or {"base64": "..."}, not %.40s`, data)
	}
	return err
}

func encodeJSON(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return encoded.Bytes(), err
}

func saveEvent(event Record) caseEvent {
	headers := convert(event.Headers, func(h history.Header) caseHeader { return caseHeader{payload(h.Key), h.Value} })
	return caseEvent{wave(event.Wave), event.Topic, event.Partition, event.Key, event.Value, headers, event.Time.UTC()}
}

func (e caseEvent) open() Record {
	headers := convert(e.Headers, func(h caseHeader) history.Header { return history.Header{Key: string(h.Key), Value: h.Value} })
	return Record{Wave: int(e.Wave), Topic: e.Topic, Partition: e.Partition, Key: e.Key, Value: e.Value, Headers: headers, Time: e.Time}
}

func (c Case) encode() ([]byte, error) {
	return encodeJSON(caseFile{
		caseFormat, c.Processor, c.Guarantee, c.Kind, c.Origin, c.Instances, c.OldTransactions,
		append([]faults.Fault{}, c.Faults...), append([]caseEvent{}, convert(c.Events, saveEvent)...),
	})
}

// ReadCase opens a saved case.
func ReadCase(path string) (Case, error) {
	data, err := text.ReadFile(path, maxCaseBytes)
	if err != nil {
		return Case{}, err
	}
	c, err := decodeCase(data)
	if err != nil {
		return Case{}, fmt.Errorf("the case %s is damaged: %w. Mend it, or delete it", path, err)
	}
	c.Path = path
	return c, nil
}

func checkFormat(data []byte, format int) error {
	var version struct{ Format *int }
	switch err := json.Unmarshal(data, &version); {
	case err != nil:
		return text.Locate(data, err)
	case version.Format == nil:
		return errors.New(`it has no "format"`)
	case *version.Format != format:
		return fmt.Errorf("it has format %d, and this release of onceover reads format %d", *version.Format, format)
	}
	return nil
}

// decodeVersioned refuses another format, and fields that this one lacks.
func decodeVersioned(data []byte, format int, file any) error {
	if err := checkFormat(data, format); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return text.Locate(data, decoder.Decode(file))
}

func decodeCase(data []byte) (Case, error) {
	// These take no memory, where an event takes far more than its shortest spelling.
	var counted struct{ Events []struct{} }
	if _ = json.Unmarshal(data, &counted); len(counted.Events) > maxCaseEvents {
		return Case{}, fmt.Errorf("it has %d events, past the limit of %d", len(counted.Events), maxCaseEvents)
	}
	var file caseFile
	if err := decodeVersioned(data, caseFormat, &file); err != nil {
		return Case{}, err
	}
	if file.Events == nil || file.Faults == nil {
		return Case{}, errors.New(`it needs both "events" and "faults", if only as []`)
	}
	c := Case{Processor: file.Processor, Guarantee: file.Guarantee, Kind: file.Kind, Origin: file.Origin}
	c.Scenario = Scenario{Events: convert(file.Events, caseEvent.open), Faults: file.Faults, Instances: file.Instances, OldTransactions: file.OldTransactions}
	return c, nil
}
