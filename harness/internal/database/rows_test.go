package database

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/properties/history"
)

func TestParse(t *testing.T) {
	for dump, want := range map[string]string{
		"":                                   "[] <nil>",
		"\ufeff{\"a\":1}\r\n\r\n{\"a\":\n2}": "[{\"a\":1} {\"a\":\n2}] <nil>",
		" row_to_json\n---\n{}":              "[] line 1 is not",
		"{}\n\n[{}]":                         "[] line 3 is not",
		"{}\n{\"cut\":":                      "[] line 2 is not",
	} {
		rows, err := Parse([]byte(dump))
		if got := fmt.Sprintf("%s %v", rows, err); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %q, want %q", dump, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("{\"a\":1}\r\n\n7"))
	f.Fuzz(func(t *testing.T, dump []byte) {
		rows, _ := Parse(dump)
		for _, row := range rows {
			if !json.Valid(row) {
				t.Errorf("%q is no row", row)
			}
		}
	})
}

func TestChangelog(t *testing.T) {
	var c Changelog
	for _, dump := range []string{"a1 b1", "b1 a2", "a2", "a2 a2 b3"} {
		var rows []history.Record
		for row := range strings.FieldsSeq(dump) {
			rows = append(rows, history.Record{Key: []byte(row[:1]), Value: []byte(row[1:])})
		}
		c.Add(rows)
	}
	var got string
	for _, update := range c.Updates {
		got += fmt.Sprintf("%s=%s ", update.Key, update.Value)
	}
	if want := "a=1 b=1 a=2 b= a=[2,2] b=3 "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCounters(t *testing.T) {
	var rows, events [][]byte
	for i := range 4 {
		rows = append(rows, fmt.Appendf(nil, `{"serial":%d,"order":%d,"offset":%d,"cents":%d}`, 4-i, 100+i, i, 1+2*i))
		events = append(events, fmt.Appendf(nil, `{"id":%d}`, 100+i))
	}
	if got := fmt.Sprint(Counters(rows, events)); got != "[serial]" {
		t.Errorf("got %s", got)
	}
}
