package eventfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties/history"
)

func TestKcat(t *testing.T) {
	value := []byte("v")
	headers := []history.Header{{Key: "b", Value: []byte("1")}, {Key: "b"}, {Key: "a", Value: []byte{}}}
	for line, want := range map[string]history.Record{
		`{"topic":"t","partition":1,"offset":7,"ts":1700000000123,"key":"k","payload":"v"}`: {
			Key: []byte("k"), Value: value, Time: time.UnixMilli(1700000000123).UTC(),
		},
		`{"key":null,"payload":null,"ts":-1}`:                   {},
		`{"key":"","payload":""}`:                               {Key: []byte{}, Value: []byte{}},
		"{\"payload\":\"\\u0000\xff\\\"é\x80\\n\"}":             {Value: []byte("\x00\xff\"é\x80\n")},
		`{"headers":["b","1","b",null,"a",""],"payload":"v"}`:   {Value: value, Headers: headers},
		`{"headers":{"b":["1",null],"a":[""]},"payload":"v"}`:   {Value: value, Headers: headers},
		`{"headers": {"b":"1", "b":null,"a":""},"payload":"v"}`: {Value: value, Headers: headers},
	} {
		if got, err := Kcat([]byte(line)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v; want %+v", line, got, err, want)
		}
	}
}

func TestKcatRefuses(t *testing.T) {
	for line, want := range map[string]string{
		`% Reached end of topic`:                   "one JSON object on each line",
		`{"id":1}`:                                 `encoding to "lines"`,
		`[1]`:                                      `encoding to "lines"`,
		`{"payload":{"id":1}}`:                     "the payload must be a JSON string",
		`{"payload":"dg==","key":7}`:               "the key must be a JSON string",
		`{"payload":"{}"}`:                         `encoding to "kcat"`,
		`{"payload":null,"payload_error":"x"}`:     "without -s",
		`{"payload":null,"ts":"today"}`:            "milliseconds",
		`{"payload":null,"ts":1700000000000000}`:   "milliseconds",
		`{"payload":null,"headers":["a"]}`:         `"headers" must be`,
		`{"payload":null,"headers":[null,"dg=="]}`: "a header's name",
		`{"payload":null,"headers":{"a":1}}`:       `the header "a"`,
	} {
		if _, err := KcatBase64([]byte(line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v; want %q", line, err, want)
		}
	}
}

// printed quotes as kcat does: it escapes only what JSON forbids.
func printed(field []byte) string {
	var out []byte
	for _, b := range field {
		if b < ' ' || b == '"' || b == '\\' {
			out = fmt.Appendf(out, `\u%04X`, b)
		} else {
			out = append(out, b)
		}
	}
	return `"` + string(out) + `"`
}

func TestAnyBytesSurvive(t *testing.T) {
	for seed := range 300 {
		field := append([]byte{}, rapid.SliceOf(rapid.Byte()).Example(seed)...)
		want := history.Record{Key: field, Value: field, Headers: []history.Header{{Key: "h", Value: field}}}
		encoded, _ := json.Marshal(field)
		for quoted, parse := range map[string]Parser{printed(field): Kcat, string(encoded): KcatBase64} {
			line := fmt.Appendf(nil, `{"headers":["h",%[1]s],"key":%[1]s,"payload":%[1]s}`, quoted)
			if got, err := parse(line); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q gave %+v, %v", line, got, err)
			}
		}
	}
}

func FuzzKcat(f *testing.F) {
	f.Add([]byte(`{"ts":1,"headers":["a",null],"key":"aw==","payload":"dg=="}`))
	f.Add([]byte("{\"headers\":{\"a\":[\"b\"],\"c\":\"d\"},\"payload\":\"\xff\\n\"}"))
	f.Fuzz(func(t *testing.T, line []byte) {
		for _, parse := range []Parser{Kcat, KcatBase64} {
			if _, err := parse(line); err == nil && !json.Valid(line) {
				t.Errorf("accepted %q", line)
			}
		}
	})
}
