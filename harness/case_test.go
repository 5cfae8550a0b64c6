package harness

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

func TestACaseKeepsEveryByte(t *testing.T) {
	data := rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOf(rapid.Byte()), rapid.Map(rapid.String(), func(s string) []byte { return []byte(s) }))
	rapid.Check(t, func(t *rapid.T) {
		saved := Case{Scenario: Scenario{Faults: faults.MustParse("crash at idle 1"), Events: []Record{{
			Key: data.Draw(t, "key"), Value: data.Draw(t, "value"), Time: epoch, Wave: rapid.SampledFrom([]int{0, 3, history.LastWave}).Draw(t, "wave"),
			Headers: []history.Header{{Key: string(data.Draw(t, "name")), Value: data.Draw(t, "header")}},
		}}}}
		encoded, err := saved.encode()
		if err != nil {
			t.Fatal(err)
		}
		if read, err := decodeCase(encoded); err != nil || !reflect.DeepEqual(read, saved) {
			t.Fatalf("%v: read %+v from\n%s", err, read, encoded)
		}
	})
}

func TestACaseOfTooManyEventsIsRefused(t *testing.T) {
	_, err := decodeCase([]byte(`{"format":1,"faults":[],"events":[` + strings.Repeat("{},", maxCaseEvents) + "{}]}"))
	if err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v", err)
	}
}

func TestSavingNeverReplacesAnotherCase(t *testing.T) {
	dir := t.TempDir()
	var names []string
	for _, instances := range []int{1, 2, 1} {
		path, err := Case{Kind: properties.Lost, Scenario: Scenario{Instances: instances}}.save(dir)
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, filepath.Base(path))
	}
	if want := []string{"lost.json", "lost-2.json", "lost.json"}; !reflect.DeepEqual(names, want) {
		t.Errorf("saved as %q, want %q", names, want)
	}
}

func FuzzDecodeCase(f *testing.F) {
	sample, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := decodeCase(data)
		if err != nil {
			return
		}
		encoded, err := read.encode()
		if err != nil {
			return // a time that JSON can hold in one zone and not in UTC
		}
		if again, err := decodeCase(encoded); err != nil || len(again.Events) != len(read.Events) || !reflect.DeepEqual(again.Faults, read.Faults) {
			t.Fatalf("%v: %+v became %+v", err, read, again)
		}
	})
}
