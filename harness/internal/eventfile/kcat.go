package eventfile

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/onceover-dev/onceover/properties/history"
)

// lastMilli ends the year 9999, past which a case could not be saved.
const lastMilli = 253_402_300_799_999

// An envelope is a line of "kcat -J". A map matches names exactly, as a struct would not.
type envelope map[string]json.RawMessage

// A fieldReader gives the bytes of a key, a payload or a header's value.
type fieldReader func(raw json.RawMessage) ([]byte, error)

// Kcat parses a line that "kcat -J" printed.
func Kcat(line []byte) (history.Record, error) { return parseEnvelope(line, plain) }

// KcatBase64 is [Kcat] with keys, payloads and header values in base64.
func KcatBase64(line []byte) (history.Record, error) { return parseEnvelope(line, fromBase64) }

func isEnvelope(line []byte) bool {
	var e envelope
	return json.Unmarshal(line, &e) == nil && e["topic"] != nil && e["partition"] != nil && e["offset"] != nil && e["payload"] != nil
}

func parseEnvelope(line []byte, read fieldReader) (event history.Record, err error) {
	var e envelope
	err = json.Unmarshal(line, &e)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return event, fmt.Errorf(`%w: write one JSON object on each line, as "kcat -J" does`, syntax)
	}
	if e["payload"] == nil {
		return event, errors.New(`this is not an object with a "payload", as "kcat -J" prints: for one value on each line, set the encoding to "lines"`)
	}
	for _, name := range []string{"key_schema_id", "value_schema_id", "key_error", "payload_error"} {
		if e[name] != nil {
			return event, fmt.Errorf("%q shows that kcat decoded the record, so its bytes are gone: dump the topic without -s", name)
		}
	}
	if event.Key, err = read(e["key"]); err != nil {
		return event, fmt.Errorf("the key %w", err)
	}
	if event.Value, err = read(e["payload"]); err != nil {
		return event, fmt.Errorf("the payload %w", err)
	}
	if event.Time, err = timestamp(e["ts"]); err != nil {
		return event, err
	}
	event.Headers, err = headers(e["headers"], read)
	return event, err
}

func isNull(raw json.RawMessage) bool { return raw == nil || string(raw) == "null" }

// plain keeps the bytes that are not UTF-8. kcat prints them as they are, and
// encoding/json would replace them.
func plain(raw json.RawMessage) ([]byte, error) {
	if isNull(raw) {
		return nil, nil
	}
	if raw[0] != '"' {
		return nil, errors.New("must be a JSON string or null")
	}
	field := []byte{}
	for rest := raw[1 : len(raw)-1]; len(rest) > 0; {
		valid := validPrefix(rest)
		if valid == 0 {
			field, rest = append(field, rest[0]), rest[1:]
			continue
		}
		var part string
		if err := json.Unmarshal(fmt.Appendf(nil, `"%s"`, []byte(rest[:valid])), &part); err != nil {
			return nil, err
		}
		field, rest = append(field, part...), rest[valid:]
	}
	return field, nil
}

func validPrefix(data []byte) (length int) {
	for length < len(data) {
		r, width := utf8.DecodeRune(data[length:])
		if r == utf8.RuneError && width == 1 {
			break
		}
		length += width
	}
	return length
}

func fromBase64(raw json.RawMessage) ([]byte, error) {
	encoded, err := plain(raw)
	if encoded == nil {
		return nil, err
	}
	field, err := base64.StdEncoding.AppendDecode([]byte{}, encoded)
	if err != nil {
		return nil, fmt.Errorf(`is not padded, standard base64 (%w): for a dump as kcat prints it, set the encoding to "kcat"`, err)
	}
	return field, nil
}

// timestamp gives the zero time for a record without one, which Kafka writes as -1.
func timestamp(raw json.RawMessage) (time.Time, error) {
	if isNull(raw) || string(raw) == "-1" {
		return time.Time{}, nil
	}
	milli, err := strconv.ParseInt(string(raw), 10, 64)
	if err != nil || milli < 0 || milli > lastMilli {
		return time.Time{}, fmt.Errorf(`"ts" is %.40s: give whole milliseconds since 1970`, []byte(raw))
	}
	return time.UnixMilli(milli).UTC(), nil
}

// headers reads an array of names and values in turn, or an object that gives
// each name a value or an array of values.
func headers(raw json.RawMessage, read fieldReader) ([]history.Header, error) {
	if isNull(raw) {
		return nil, nil
	}
	var flat []json.RawMessage
	var err error
	if raw[0] == '{' {
		flat, err = flatten(raw)
	} else {
		err = json.Unmarshal(raw, &flat)
	}
	if err != nil || len(flat)%2 != 0 {
		return nil, errors.New(`"headers" must be ["name", "value", ...] or {"name": "value", ...}`)
	}
	var list []history.Header
	for i := 0; i < len(flat); i += 2 {
		name, _ := plain(flat[i]) // nil for anything but a string
		if name == nil {
			return nil, errors.New(`a header's name must be a JSON string, as in ["name", "value", ...]`)
		}
		value, err := read(flat[i+1])
		if err != nil {
			return nil, fmt.Errorf("the header %q %w", name, err)
		}
		list = append(list, history.Header{Key: string(name), Value: value})
	}
	return list, nil
}

// flatten walks the tokens, since a map would lose the order and repeated names.
func flatten(object json.RawMessage) (flat []json.RawMessage, err error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		name, _ := json.Marshal(token) // it is a string
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return nil, err
		}
		var values []json.RawMessage
		if raw[0] != '[' {
			values = append(values, raw)
		} else if err := json.Unmarshal(raw, &values); err != nil {
			return nil, err
		}
		for _, value := range values {
			flat = append(flat, name, value)
		}
	}
	return flat, nil
}
