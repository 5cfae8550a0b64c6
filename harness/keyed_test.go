package harness

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestKeyedByListed(t *testing.T) {
	plain := File("t", eventsFile(t, `{"a":{"b":"x"}}
		{"a":{"b": 12345678901234567890}}
		{"a":{"b":null}}
		{"a":{"b":""}}
		not JSON
		{"a":{"b":"x"}}`))
	keyed := plain.KeyedBy("a.b").sources[0]
	var keys [][]byte
	for _, event := range keyed.listed {
		keys = append(keys, event.Key)
	}
	if want := [][]byte{[]byte("x"), []byte("12345678901234567890"), nil, {}, nil, []byte("x")}; !reflect.DeepEqual(keys, want) {
		t.Errorf("the keys are %q", keys)
	}
	if !reflect.DeepEqual(keyed.byKey[0], []int{0, 5}) || plain.sources[0].listed[0].Key != nil {
		t.Errorf("the groups are %v, and the original's first key is %q", keyed.byKey, plain.sources[0].listed[0].Key)
	}
	if err := plain.KeyedBy("a.c").Err(); err == nil || !strings.Contains(err.Error(), `key field "a.c"`) {
		t.Error(err)
	}
}

func TestKeyedByDrawn(t *testing.T) {
	drawn := Schema("t", eventsFile(t, `{"properties":{"id":{"type":"string"}},"required":["id"]}`))
	for seed := range 20 {
		event := drawn.KeyedBy("id").sources[0].generator.Example(seed)
		if string(event.Value) != fmt.Sprintf(`{"id":%q}`, event.Key) {
			t.Errorf("%s has the key %q", event.Value, event.Key)
		}
	}
	if drawn.KeyedBy("name").Err() == nil {
		t.Error("a field that no event has was accepted")
	}
}
