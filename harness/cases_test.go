package harness_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestASavedCaseIsReplayedFirst(t *testing.T) {
	s := spec(properties.ExactlyOnce, transforming(delivery.AtLeastOnce, upper))
	s.Cases = t.TempDir()
	found := expect(t, s, properties.Duplicated).Violations[0]
	if again := expect(t, s, properties.Duplicated); again.Violations[0].Case != found.Case || again.Violations[0].ShrunkFrom != 0 {
		t.Errorf("want %s replayed, got\n%s", found.Case, again)
	}
	saved, err := harness.ReadCase(found.Case)
	if err != nil {
		t.Fatal(err)
	}
	s.Guarantee = properties.AtLeastOnce
	if result, err := harness.Replay(t.Context(), s, saved); err != nil || result.Verdict != reports.Holds {
		t.Errorf("want the case to pass a weaker guarantee, got %v\n%s", err, result)
	}
	s.Faults = []string{"none"}
	expect(t, s, reports.Holds, "case-skipped")
}

// This file is never rewritten: every release must open it, whole.
func TestFormat1Opens(t *testing.T) {
	original, err := os.ReadFile("testdata/format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	asSavedOnWindows := "\ufeff\r\n" + strings.ReplaceAll(string(original), "\n", "\r\n")
	for _, content := range []string{string(original), asSavedOnWindows} {
		saved, err := harness.ReadCase(write(t, "case.json", content))
		if err != nil {
			t.Fatal(err)
		}
		noon := time.Date(2000, 1, 1, 12, 0, 0, 0, time.UTC)
		want := harness.Scenario{
			Instances: 2, OldTransactions: true,
			Faults: faults.MustParse("crash during produce 1 with wiped-state for 1m0s", "error before end-txn 2 with NOT_COORDINATOR"),
			Events: []harness.Record{
				{Topic: "in", Partition: 1, Value: []byte(`{"id":"<é>"}`), Time: noon},
				{Topic: "in", Wave: history.LastWave, Key: []byte{0, 0xff}, Value: []byte{}, Headers: []history.Header{{Key: "trace"}}, Time: noon},
			},
		}
		if saved.Processor != "example" || saved.Guarantee != properties.AtLeastOnce || saved.Kind != properties.Lost || !reflect.DeepEqual(saved.Scenario, want) {
			t.Errorf("got %+v", saved)
		}
	}
}

func TestADamagedCaseNamesItsCause(t *testing.T) {
	for content, phrase := range map[string]string{
		"":                               "line 1",
		"{\n\"format\": 1,\n]":           "line 3",
		`{}`:                             `no "format"`,
		`{"format": 2}`:                  "reads format 1",
		`{"format": 1}`:                  `needs both "events" and "faults"`,
		`{"format": 1, "fualts": []}`:    `unknown field "fualts"`,
		`{"format": 1, "instances": ""}`: `"instances" cannot be a JSON string`,
		`{"format": 1, "faults": ["crash near fetch 1"]}`:               `does not fire "near" fetch`,
		`{"format": 1, "faults": [], "events": [{"value": {"id": 1}}]}`: "null, a string or",
		`{"format": 1, "faults": [], "events": [{"topic": "else"}]}`:    "which is not an input",
	} {
		s := soundSpec()
		path := write(t, "case.json", content)
		s.Cases = filepath.Dir(path)
		refused(t, s, path, phrase, "Mend it, or delete it")
	}
}
