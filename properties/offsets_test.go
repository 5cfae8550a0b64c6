package properties_test

import (
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

func TestOffsetNotices(t *testing.T) {
	step := func(class history.Class, offset int64, fate history.Fate) history.Step {
		return history.Step{Class: class, Fate: fate, Spans: []history.Span{{Partition: history.Partition{Topic: "in"}, To: offset}}}
	}
	afterTwo := func(steps ...history.Step) change {
		return func(h *history.History, _ []properties.Expected) {
			h.Steps = append([]history.Step{step(history.OffsetCommit, 2, history.Answered)}, steps...)
		}
	}
	staged, end := step(history.TxnOffsetCommit, 1, history.Answered), history.Step{Class: history.EndTxn}
	const rewound = "offsets-rewound: the committed offset of in[0] went back from 2 to 1"
	for _, c := range []struct {
		name    string
		changes []change
		want    string
	}{
		{"caught up", nil, ""},
		{"behind", []change{committed(1)}, "offsets-behind: in[0] ends at offset 2 and its committed offset was 1"},
		{"never committed", []change{committed(-1)}, "offsets-behind: in[0] ends at offset 2 and no offset was committed"},
		{"behind when interrupted", []change{committed(1), ending(history.Interrupted)}, ""},
		{"repeated", []change{afterTwo(step(history.OffsetCommit, 2, history.Answered))}, ""},
		{"rewound", []change{afterTwo(step(history.OffsetCommit, 1, history.Unanswered))}, rewound},
		{"rewind that never arrived", []change{afterTwo(step(history.OffsetCommit, 1, history.Undelivered))}, ""},
		{"rewound in a transaction", []change{afterTwo(staged, end)}, rewound},
		{"rewind aborted", []change{afterTwo(staged, history.Step{Class: history.EndTxn, Abort: true}, end)}, ""},
		{"rewind given up", []change{afterTwo(staged, history.Step{Class: history.InitProducer}, end)}, ""},
	} {
		h, _ := stream("a|z", "").with(c.changes...).build(atLeast)
		got := ""
		for _, notice := range properties.OffsetNotices(h) {
			got += notice.Kind + ": " + notice.Message
		}
		if !strings.HasPrefix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
