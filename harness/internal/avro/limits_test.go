package avro

import (
	"fmt"
	"strings"
	"testing"
)

func TestADrawEndsAtTheSizeOfARecord(t *testing.T) {
	source := `{"type":"record","name":"r","fields":[{"name":"a","type":{"type":"fixed","name":"f","size":500000}}`
	for i := range 100 {
		source += fmt.Sprintf(`,{"name":"b%d","type":"f"}`, i)
	}
	schema, err := parse(source + "]}")
	if err != nil {
		t.Fatal(err)
	}
	if value, err := schema.Draw(1); err == nil || !strings.Contains(err.Error(), "soon enough") || len(value) > 2<<20 {
		t.Errorf("got %d bytes, %v", len(value), err)
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"type":"record","name":"r","fields":[{"name":"a","type":["null","r",{"type":"map","values":{"type":"enum","name":"e","symbols":["x"]}}]}]}`)
	f.Add(`{"type":"array","items":{"type":"fixed","name":"f","size":4,"logicalType":"decimal","precision":4,"scale":2}}`)
	f.Add(`[{"type":"long","logicalType":"timestamp-millis"},{"type":"string","logicalType":"uuid"}]`)
	f.Fuzz(func(t *testing.T, source string) {
		schema, err := parse(source)
		if err != nil {
			return
		}
		if value, err := schema.Draw(1); err == nil {
			if _, err := schema.Encode(value); err != nil {
				t.Errorf("%s gave %s: %v", source, value, err)
			}
		}
	})
}
