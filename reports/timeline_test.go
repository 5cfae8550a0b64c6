package reports_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

// path spells the way of a timeline's first record, with its turn in brackets.
func path(t *reports.Timeline) string {
	var words []string
	source := t.Rows[0].Sources[0]
	for _, at := range source.Path {
		word := fmt.Sprintf("%d:%s", t.Steps[at].Instance, t.Steps[at].Class)
		if source.Turn != nil && *source.Turn == at {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestALongTimelineKeepsThePathAndStaysSmall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := numbered(rapid.IntRange(1, 300).Draw(t, "events"), strings.Repeat("é", rapid.IntRange(0, 1000).Draw(t, "padding")))
		lose := rapid.IntRange(0, len(events)-1).Draw(t, "lose")
		h, v := upperCased(lose, events...)
		timeline := reports.Describe(h, v).Timeline
		if got := path(timeline); got != "1:fetch 1:offset-commit [1:crash] 2:offset-fetch" {
			t.Fatalf("the path is %s", got)
		}
		if got := timeline.Rows[0].Sources[0].Record.Place; got != fmt.Sprint("in[0]@", lose) {
			t.Fatalf("the first record is %s", got)
		}
		if len(timeline.Steps)+timeline.StepsCut != len(h.Steps) || len(timeline.Rows)+timeline.RowsCut != len(events) {
			t.Fatalf("%d steps and %d rows are said to be cut", timeline.StepsCut, timeline.RowsCut)
		}
		if text, err := json.Marshal(timeline); err != nil || len(text) > 64<<10 {
			t.Fatalf("its JSON has %d bytes (%v)", len(text), err)
		}
	})
}

func TestALongTimelineLeavesOutBystanders(t *testing.T) {
	h, v := upperCased(0, numbered(200, "")...)
	for i := 10; i < len(h.Steps); i++ {
		h.Steps[i].Instance = 3
	}
	if timeline := reports.Describe(h, v).Timeline; len(timeline.Steps) != 10 || timeline.StepsCut != len(h.Steps)-10 {
		t.Errorf("%d steps were kept and %d cut", len(timeline.Steps), timeline.StepsCut)
	}
}

func TestOfEqualRecordsTheLostOneComesFirst(t *testing.T) {
	for lose := range 6 {
		timeline := reports.Describe(upperCased(lose, slices.Repeat([]string{"same"}, 6)...)).Timeline
		got := timeline.Rows[0].Sources[0].Record.Place + " " + path(timeline)
		if want := fmt.Sprintf("in[0]@%d 1:fetch 1:offset-commit [1:crash] 2:offset-fetch", lose); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestPathsThroughRealRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, want := range map[string]string{
		"mistake/03-produce-error-ignored":       "[1:produce] 1:offset-commit",
		"mistake/08-shutdown-drops-buffer":       "[1:offset-commit] 1:stopped",
		"mistake/14-offsets-outside-transaction": "1:end-txn 1:crash 2:fetch [2:produce]",
		"mistake/16-failed-commit-ignored":       "1:produce 1:txn-offset-commit [1:end-txn]",
		"speed/transactional-poison":             "1:fetch [1:exit] 2:fetch 2:exit",
	} {
		t.Run(name, func(t *testing.T) {
			processor, err := processors.Named(name)
			must(t, err)
			result, err := harness.Explore(t.Context(), processor.Spec)
			must(t, err)
			if len(result.Violations) == 0 {
				t.Fatal(result)
			}
			mentions(t, path(result.Violations[0].Timeline), want)
		})
	}
}

func TestAPathCrossesARepartitionTopic(t *testing.T) {
	relay := history.Partition{Topic: "by-word"}
	write := func(topic, key string) history.Step {
		return history.Step{Instance: 1, Class: history.Produce, Records: []history.Record{{Topic: topic, Key: []byte(key)}}}
	}
	h := committedEarly("k other")
	h.Steps = []history.Step{
		h.Steps[0], write(relay.Topic, "k"), write(relay.Topic, "other"),
		{Instance: 2, Class: history.Fetch, Spans: []history.Span{{Partition: relay, To: 2}}}, {Instance: 2, Class: history.Crash},
	}
	result := violated(h, properties.Rule{Guarantee: properties.AtLeastOnce}, values("1")...)
	if got := path(result.Violations[0].Timeline); got != "1:fetch 1:produce 2:fetch [2:crash]" {
		t.Errorf("the path is %s", got)
	}
}

func TestPayloadForms(t *testing.T) {
	for value, want := range map[string]reports.Payload{
		"plain":                  {Form: "text", Text: "plain"},
		"{\n \"a\": [1, 2]\n}":   {Form: "json", Text: `{"a":[1,2]}`},
		"\x00\x00\x01\x00":       {Form: "number", Text: "256"},
		"\x00\xff\x10":           {Form: "hex", Text: "0x00ff10"},
		"":                       {Form: "empty", Text: `""`},
		strings.Repeat("a", 900): {Form: "text", Text: strings.Repeat("a", 600) + "...", Bytes: 900},
	} {
		result := violated(committedEarly("e"), properties.Rule{Guarantee: properties.AtLeastOnce}, history.Record{Value: []byte(value)})
		if got := result.Violations[0].Timeline.Rows[0].Expected; !slices.Equal(got, []reports.Record{{Value: want}}) {
			t.Errorf("%q is shown as %+v", value, got)
		}
	}
}

// BenchmarkDescribe shows that the time for each event does not grow with the history.
func BenchmarkDescribe(b *testing.B) {
	for _, events := range []int{1000, 100_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			h, v := upperCased(events/2, numbered(events, "")...)
			for b.Loop() {
				reports.Describe(h, v)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
		})
	}
}
