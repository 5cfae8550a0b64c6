package avro

import (
	"bytes"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties/history"
)

const everything = `{"type": "record", "name": "All", "namespace": "shop", "fields": [
	{"name": "price", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 18, "scale": 2}], "default": null},
	{"name": "at", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}], "default": null},
	{"name": "days", "type": {"type": "array", "items": {"type": "int", "logicalType": "date"}}, "default": []},
	{"name": "id", "type": ["null", {"type": "string", "logicalType": "uuid"}], "default": null},
	{"name": "either", "type": ["null", "int", "long", "string", {"type": "enum", "name": "Size", "symbols": ["S", "L"]}], "default": null},
	{"name": "sizes", "type": {"type": "map", "values": "Size"}, "default": {}},
	{"name": "raw", "type": ["null", {"type": "fixed", "name": "Two", "size": 2}], "default": null},
	{"name": "ratio", "type": "float", "default": 0},
	{"name": "on", "type": "boolean", "default": false},
	{"name": "next", "type": ["null", "All"], "default": null}]}`

func mustParse(t testing.TB, source string) *Schema {
	s, err := parse(source)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSpellingsOfAValue(t *testing.T) {
	s := mustParse(t, everything)
	for want, spellings := range map[string][]string{
		`"price":12.5`:                  {`{"price":12.5}`, `{"price":"12.50"}`, `{"price":{"bytes":"\u0004\u00e2"}}`, `{"price":{"bytes":"12.5"}}`},
		`"price":1234567890123456.78`:   {`{"price":1234567890123456.78}`},
		`"at":"2000-01-01T00:00:00.5Z"`: {`{"at":946684800500}`, `{"at":{"long":946684800500}}`, `{"at":"2000-01-01T01:00:00.5+01:00"}`},
		`"days":["1970-01-03T`:          {`{"days":[2]}`, `{"days":["1970-01-03"]}`, `{"next":{"shop.All":{"days":["1970-01-03"]}}}`},
		`"either":9007199254740993`:     {`{"either":9007199254740993}`, `{"either":{"long":9007199254740993}}`},
		`"ratio":"NaN"`:                 {`{"ratio":"NaN"}`},
		`"ratio":0.1`:                   {`{"ratio":0.1}`},
		`"raw":"aÿ"`:                    {`{"raw":"a\u00ff"}`},
	} {
		for _, spelling := range spellings {
			encoded, err := s.Encode([]byte(spelling))
			if got, _ := decode(s.codec, encoded); err != nil || !strings.Contains(string(got), want) {
				t.Errorf("%s gave %s, %v; want %s", spelling, got, err, want)
			}
		}
	}
}

func TestDrawnValuesFitAndReadBack(t *testing.T) {
	s := mustParse(t, everything)
	rapid.Check(t, func(t *rapid.T) {
		drawn, err := s.Draw(rapid.Uint64().Draw(t, "seed"))
		if err != nil {
			t.Fatalf("%s: %v", drawn, err)
		}
		encoded, _ := s.Encode(drawn)
		shown, _ := decode(s.codec, encoded)
		again, err := s.Encode(shown)
		if same, _ := decode(s.codec, again); !bytes.Equal(same, shown) {
			t.Fatalf("%s came back as %s, %v", shown, same, err)
		}
	})
}

func TestASchemaWithNoEndIsRefused(t *testing.T) {
	s := mustParse(t, `{"type":"record","name":"A","fields":[{"name":"a","type":["A"]},{"name":"b","type":["A"]}]}`)
	if _, err := s.Draw(1); err == nil {
		t.Error("it drew a value")
	}
}

func TestDecoding(t *testing.T) {
	r, err := Start([]Topic{{Name: "in", Key: mustParse(t, `"string"`)}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	register := func(subject string, schema sr.Schema) sr.SubjectSchema {
		registered, err := r.client.CreateSchema(t.Context(), subject, schema)
		if err != nil {
			t.Fatal(err)
		}
		return registered
	}
	register("inner", sr.Schema{Schema: `{"type":"record","name":"Inner","fields":[{"name":"n","type":"int"}]}`})
	outer := register("out-value", sr.Schema{
		Schema: `{"type":"record","name":"Outer","fields":[{"name":"in","type":"Inner"}]}`, References: []sr.SchemaReference{{Name: "Inner", Subject: "inner", Version: 1}},
	})
	byID, _ := header.AppendEncode(nil, outer.ID, nil)
	byGUID, _ := header.AppendEncodeGUID(nil, outer.GUID, nil)
	records, err := r.Encode([]history.Record{{Topic: "in", Key: []byte("123")}})
	if err != nil || string(records[0].Key) != "\x00\x00\x00\x00\x01\x06123" {
		t.Fatalf("got %v, %v", records, err)
	}
	records = r.Decode(append(records,
		history.Record{Value: append(byID, 14)},
		history.Record{Value: []byte{14}, Headers: []history.Header{{Key: "__value_schema_id", Value: byGUID}}},
		history.Record{Key: []byte{0, 0, 0, 0, 0, 0, 0, 9}, Value: []byte("\x00\x00\x00\x00\x01\x02a and more")},
	))
	for i, want := range []string{"123|", `|{"in":{"n":7}}`, `|{"in":{"n":7}}`, "\x00\x00\x00\x00\x00\x00\x00\x09|\x00\x00\x00\x00\x01\x02a and more"} {
		if got := string(records[i].Key) + "|" + string(records[i].Value); got != want {
			t.Errorf("record %d is %q, want %q", i, got, want)
		}
	}
	if records[0].Value != nil {
		t.Error("a tombstone is no longer null")
	}
}

func FuzzEncode(f *testing.F) {
	s := mustParse(f, everything)
	f.Add([]byte(`{"price":"1.5","days":["2000-01-01"],"next":{"shop.All":{"either":{"shop.Size":"S"}}}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if encoded, err := s.Encode(line); err == nil {
			if _, ok := decode(s.codec, encoded); !ok {
				t.Errorf("%q does not read back", line)
			}
		}
	})
}
