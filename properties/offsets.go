package properties

import (
	"fmt"

	"github.com/onceover-dev/onceover/properties/history"
)

// A Notice is something worth knowing that fails no check.
type Notice struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
}

// A commit is an offset that took effect, at the step where it did.
type commit struct {
	history.Span
	at            int
	instance      int
	transactional bool
}

// commits lists plain commits as they were applied, and transactional ones as
// their transactions committed.
func commits(h *history.History) []commit {
	var all []commit
	staged := map[int][]history.Span{}
	for at := range h.Steps {
		step := &h.Steps[at]
		var spans []history.Span
		switch {
		case !step.Applied():
		case step.Class == history.OffsetCommit:
			spans = step.Spans
		case step.Class == history.TxnOffsetCommit:
			staged[step.Instance] = append(staged[step.Instance], step.Spans...)
		case step.Is(history.EndTxn, history.InitProducer):
			if step.Class == history.EndTxn && !step.Abort {
				spans = staged[step.Instance]
			}
			delete(staged, step.Instance)
		}
		for _, span := range spans {
			all = append(all, commit{span, at, step.Instance, step.Class == history.EndTxn})
		}
	}
	return all
}

// OffsetNotices reports offsets that ended behind the data, or went backwards.
func OffsetNotices(h *history.History) (notices []Notice) {
	for _, position := range h.Positions {
		if position.Behind() && h.Ending == history.Settled {
			state := fmt.Sprintf("its committed offset was %d", position.Committed)
			if position.Committed < 0 {
				state = "no offset was committed"
			}
			notices = append(notices, Notice{"offsets-behind", fmt.Sprintf(
				"%s[%d] ends at offset %d and %s, so a restart would read records again", position.Topic, position.Index, position.End, state)})
			break
		}
	}
	highest := map[history.Partition]int64{}
	for _, c := range commits(h) {
		if c.To < highest[c.Partition] {
			return append(notices, Notice{"offsets-rewound", fmt.Sprintf(
				"the committed offset of %s[%d] went back from %d to %d", c.Topic, c.Index, highest[c.Partition], c.To)})
		}
		highest[c.Partition] = c.To
	}
	return notices
}
