package reports_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

var input = history.Partition{Topic: "in"}

// committedEarly is a run that commits its one event and crashes.
func committedEarly(value string) *history.History {
	const fault = "crash after offset-commit 1"
	read := []history.Span{{Partition: input, To: 1}}
	return &history.History{
		Input:     []history.Record{{Topic: input.Topic, Value: []byte(value)}},
		Output:    map[string][]history.Record{},
		Positions: []history.Position{{Partition: input, Committed: 1, End: 1}},
		Faults:    []string{fault},
		Ending:    history.Settled,
		Steps: []history.Step{
			{Instance: 1, Class: history.Fetch, N: 1, Spans: read},
			{Instance: 1, Class: history.Heartbeat, N: 1},
			{At: time.Second, Instance: 1, Class: history.OffsetCommit, N: 1, Spans: read, Fault: fault},
			{At: time.Second, Instance: 1, Class: history.Crash},
			{At: 46 * time.Second, Instance: 2, Class: history.OffsetFetch, N: 2, Spans: read},
		},
	}
}

// violated judges a history whose first event should give the records in want.
func violated(h *history.History, rule properties.Rule, want ...history.Record) reports.Result {
	var expected []properties.Expected
	for _, record := range want {
		expected = append(expected, properties.Expected{Record: record})
	}
	rule.Output = "out"
	result := reports.Result{Name: "speed", Guarantee: rule.Guarantee, Verdict: reports.Violated, Scenarios: 1}
	for _, v := range properties.Judge(h, []*properties.Expectation{properties.Expect(rule, expected)}).Violations {
		result.Violations = append(result.Violations, reports.Describe(h, v))
	}
	return result
}

func values(text string) (records []history.Record) {
	for value := range strings.FieldsSeq(text) {
		records = append(records, history.Record{Key: []byte("k"), Value: []byte(value)})
	}
	return records
}

func lost() reports.Result {
	return violated(committedEarly(`{"distance":10}`), properties.Rule{Guarantee: properties.AtLeastOnce}, history.Record{Value: []byte("2.0")})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, result reports.Result, want string) {
	t.Helper()
	if got := result.String(); got != strings.TrimPrefix(want, "\n") {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

func TestTextOfAViolation(t *testing.T) {
	result := lost()
	v := &result.Violations[0]
	v.ShrunkFrom, v.Reproduced, v.Attempts, v.Explanation = 20, 4, 5, "Commit after the flush."
	v.Case, v.Replay, result.Report = "results/lost.json", "onceover replay results/lost.json", "results/index.html"
	wantText(t, result, `
at-least-once is violated: 1 record lost    (speed, shrunk from 20 events, reproduced 4 of 5)

  0.0s  #1 fetched   in[0]@0  {"distance":10}
  1.0s  #1 committed offset 1
  1.0s  #1 crashed                                  <- crash after offset-commit 1
 46.0s  #2 resumed at offset 1
        out never received 2.0

Commit after the flush.

  replay  onceover replay results/lost.json
  report  results/index.html
`)
}

func TestTextOfAHold(t *testing.T) {
	wantText(t, reports.Result{
		Name: "speed", Guarantee: properties.ExactlyOnce, Verdict: reports.Holds, Scenarios: 6, Seconds: 1.5, Seed: 7,
		Expected: "a model", Instances: []int{1, 2}, NotTried: []string{"late"}, Aborted: 3,
		Tried:   []reports.Tried{{Fault: "crash", Step: "produce", Fired: 2}, {Fault: "crash", Step: "end-txn", Fired: 3}, {Fault: "stop", Step: "produce", Fired: 1}},
		Notices: []properties.Notice{{Kind: "offsets-behind", Message: "by one"}},
	}, `
exactly-once holds    (speed, 6 scenarios in 1.5s, seed 7)

  expected   a model
  instances  1 and 2
  tried      crash (5), stop (1)
  at         produce, end-txn
  not tried  late
  aborted    a read_uncommitted reader would have seen up to 3 records too many in one scenario
  notice     offsets-behind: by one
`)
}

func TestFindingsInWords(t *testing.T) {
	for _, c := range []struct {
		table           bool
		want, got, text string
	}{
		{false, "a", "a a a", "2 records duplicated: out received k => a  (3 times, not 1)"},
		{false, "a a", "a", "1 record lost: out received k => a  (1 time, not 2)"},
		{false, "a", "a b", "1 unexpected record: out received k => b, which no event gives"},
		{false, "a b c d e", "", "5 records lost: and 2 more"},
		{true, "5", "10", "1 aggregate wrong: out ends with 10 for k, not 5: over, as if in[0]@0 had been counted twice"},
	} {
		h := committedEarly("event")
		h.Output["out"] = values(c.got)
		v := violated(h, properties.Rule{Guarantee: properties.ExactlyOnce, Table: c.table}, values(c.want)...).Violations[0]
		if got := v.Summary + ": " + v.Findings[len(v.Findings)-1]; got != c.text {
			t.Errorf("got %q, want %q", got, c.text)
		}
	}
}

func TestALongStoryFitsAScreenAndKeepsItsFault(t *testing.T) {
	h := committedEarly("event")
	fetches := slices.Repeat(h.Steps[:1], 100)
	h.Steps = slices.Concat(fetches, h.Steps, fetches)
	text := violated(h, properties.Rule{Guarantee: properties.AtLeastOnce}, values("a")...).String()
	if strings.Count(text, "\n") > 40 || !strings.Contains(text, "<- crash") {
		t.Errorf("got\n%s", text)
	}
}

func TestJSONKeepsTheContract(t *testing.T) {
	faultFree := lost()
	faultFree.Violations[0].Faults = nil
	for _, result := range []reports.Result{{Verdict: reports.Holds}, faultFree} {
		var text bytes.Buffer
		var object map[string]any
		result.Notices = slices.Repeat([]properties.Notice{{Kind: "offsets-behind"}}, len(result.Violations))
		must(t, result.WriteJSON(&text))
		must(t, json.Unmarshal(text.Bytes(), &object))
		if strings.Contains(text.String(), ": null") {
			t.Errorf("a null in %s", &text)
		}
		wantFields(t, object, "verdict", "scenarios", "seconds", "report", "notices", "violations")
		for i := range result.Violations {
			wantFields(t, object["notices"].([]any)[i], "kind")
			wantFields(t, object["violations"].([]any)[i], "kind", "events", "faults", "case")
		}
	}
}

func wantFields(t *testing.T, object any, fields ...string) {
	t.Helper()
	for _, field := range fields {
		if object.(map[string]any)[field] == nil {
			t.Errorf("no %q in %v", field, object)
		}
	}
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "<script>\x1b[2J\r"
	h := committedEarly(hostile)
	record := history.Record{Key: []byte(hostile), Value: []byte(hostile)}
	h.Logs = map[int]string{1: hostile + "end"}
	h.Steps = append(h.Steps,
		history.Step{Class: history.Effect, Error: hostile, Records: []history.Record{{Topic: hostile, Value: []byte(hostile)}}},
		history.Step{Class: history.Exit, Error: hostile},
	)
	result := violated(h, properties.Rule{Guarantee: properties.AtLeastOnce}, record)
	result.Name = hostile
	if text := result.String(); strings.ContainsAny(text, "\x1b\r") || !strings.Contains(text, `<script>\x1b[2J\r`) {
		t.Errorf("the terminal gets %q", text)
	}
	result.Reason, result.Violations[0].Replay, result.Notices = hostile, hostile, []properties.Notice{{Message: hostile}}
	path, err := result.SaveHTML(t.TempDir())
	must(t, err)
	if page := read(t, path); strings.Contains(page, "<script>\x1b") || strings.Contains(page, `<script>\x1b`) || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("the browser gets %q", page)
	}
}

func TestSaveHTMLReplacesOnlyItsOwn(t *testing.T) {
	dir := t.TempDir()
	theirs := filepath.Join(dir, "index.html")
	must(t, os.WriteFile(theirs, []byte("my site"), 0o666))
	for _, name := range []string{"first-check", "second-check"} {
		path, err := reports.Result{Name: name, Verdict: reports.Holds}.SaveHTML(dir)
		must(t, err)
		if path != filepath.Join(dir, "index-2.html") || !strings.Contains(read(t, path), name) {
			t.Errorf("%s is not in %s", name, path)
		}
	}
	if got := read(t, theirs); got != "my site" {
		t.Errorf("index.html became %q", got)
	}
}

func TestShellQuote(t *testing.T) {
	if got := reports.ShellQuote("A=b", "--json", "a/b.json", "a b"); got != "'A=b' --json a/b.json 'a b'" {
		t.Errorf("got %s", got)
	}
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no POSIX shell")
	}
	words := []string{"", "a b", "it's", `"$HOME"`, "*", "~", "a\n", `\`, "#", "a;b", "{a,b}", "é"}
	printed, err := exec.Command("sh", "-c", `printf '%s|' `+reports.ShellQuote(words...)).Output()
	if want := strings.Join(words, "|") + "|"; string(printed) != want {
		t.Errorf("the shell read %q, want %q (%v)", printed, want, err)
	}
}
