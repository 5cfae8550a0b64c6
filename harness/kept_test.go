package harness

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"
)

// holdsAll allows for the fields that a later release adds.
func holdsAll(got, kept any) bool {
	switch kept := kept.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for name, value := range kept {
			if !holdsAll(object[name], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := got.([]any)
		same := len(list) == len(kept)
		for i := 0; i < len(kept) && same; i++ {
			same = holdsAll(list[i], kept[i])
		}
		return same
	}
	return reflect.DeepEqual(got, kept)
}

func TestAHistoryOfFormat1OpensWhole(t *testing.T) {
	original := keptFile(t, ".history")
	h, expectations, err := decodeHistory(original)
	if err != nil {
		t.Fatal(err)
	}
	again, err := encodeHistory("speed/auto-commit", h, expectations)
	var kept, got any
	if err := errors.Join(err, json.Unmarshal(original, &kept), json.Unmarshal(again, &got)); err != nil || !holdsAll(got, kept) {
		t.Errorf("%v: it was read as\n%s", err, again)
	}
}
