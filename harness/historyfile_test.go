package harness

import (
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

// filled has something in every field, so that one which the format lacks is noticed.
func filled[T any]() (value T) {
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(epoch))
		case v.CanInt():
			v.SetInt(1)
		case v.CanUint():
			v.SetUint(0xff)
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.Kind() == reflect.String:
			v.SetString("<a>")
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		case v.Kind() == reflect.Map:
			key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(key)
			fill(element)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(key, element)
		default:
			for _, field := range v.Fields() {
				fill(field)
			}
		}
	}
	fill(reflect.ValueOf(&value).Elem())
	return value
}

func TestAHistoryKeepsEveryField(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h, rule, expected := filled[history.History](), filled[properties.Rule](), filled[[]properties.Expected]()
		h.Ending, rule.Guarantee = history.Settled, properties.AtMostOnce
		h.Input[0].Value = rapid.OneOf(rapid.Just([]byte(nil)), rapid.SliceOf(rapid.Byte())).Draw(t, "value")
		data, err := encodeHistory("p", &h, []*properties.Expectation{properties.Expect(rule, expected)})
		if err != nil {
			t.Fatal(err)
		}
		read, expectations, err := decodeHistory(data)
		if err != nil || !reflect.DeepEqual(*read, h) || !reflect.DeepEqual(expectations[0].Rule, rule) || !reflect.DeepEqual(expectations[0].Records(), expected) {
			t.Fatalf("%v: read %+v from\n%s", err, read, data)
		}
	})
}

// The files under testdata/format-1 are never written again: every release must open them.
func TestResultsAndHistoriesOfFormat1Open(t *testing.T) {
	run, err := Gather("testdata/format-1")
	if err != nil || run.Verdict != reports.Violated || len(run.Results[0].Notices) > 0 {
		t.Fatalf("%v\n%s", err, run)
	}
	h, expectations, err := readHistory(run.Results[0].Violations[0].History)
	if err != nil {
		t.Fatal(err)
	}
	found := properties.Judge(h, expectations).Violations
	if len(found) != 1 || found[0].Kind != properties.Lost || !strings.Contains(properties.Explain(h, found[0]), "committed before the output") {
		t.Errorf("the history shows %+v", found)
	}
}

func keptFile(t testing.TB, suffix string) []byte {
	t.Helper()
	const dir = "testdata/format-1/runs/"
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if data, err := os.ReadFile(dir + entry.Name()); err == nil && strings.HasSuffix(entry.Name(), suffix) {
			return data
		}
	}
	t.Fatalf("there is no %s file in %s", suffix, dir)
	return nil
}

func TestDamagedHistoriesAreRefused(t *testing.T) {
	for phrase, change := range map[string][2]string{
		"reads format 1":    {`"format":1`, `"format":2`},
		"the input has":     {`"event":0`, `"event":9`},
		"no guarantee":      {`at-least-once`, `twice`},
		"not settled":       {`"settled"`, `"done"`},
		`unknown field "x"`: {`"steps"`, `"x"`},
	} {
		_, _, err := decodeHistory([]byte(strings.Replace(string(keptFile(t, ".history")), change[0], change[1], 1)))
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q, got %v", phrase, err)
		}
	}
}

func FuzzDecodeHistory(f *testing.F) {
	sample := string(keptFile(f, ".history"))
	for _, rule := range []string{"", `"table":true,`, `"ordered":true,"together":true,`, `"identity":"@key",`} {
		f.Add([]byte(strings.Replace(sample, `"guarantee"`, rule+`"guarantee"`, 1)))
	}
	f.Add([]byte(strings.Replace(sample, "settled", "looping", 1)))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, expectations, err := decodeHistory(data)
		if err != nil {
			return
		}
		for _, v := range properties.Judge(h, expectations).Violations {
			if reports.Describe(h, v).Summary == "" {
				t.Errorf("no summary for %+v", v)
			}
		}
	})
}

func FuzzDecodeEntry(f *testing.F) {
	f.Add(keptFile(f, entrySuffix))
	f.Fuzz(func(t *testing.T, data []byte) {
		if e, err := decodeEntry(data); err == nil && reports.RunOf(merge([]entry{e, e})...).String() == "" {
			t.Errorf("no text for %+v", e)
		}
	})
}
