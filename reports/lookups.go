package reports

import "github.com/onceover-dev/onceover/properties/history"

// lookups holds the offsets that each instance has asked for and not yet read on from.
type lookups map[lookup]int64

type lookup struct {
	instance  int
	partition history.Partition
}

// stale takes in a step, and reports whether it only asks for such offsets
// again. Kafka Streams does that for every task.
func (l lookups) stale(step *history.Step) bool {
	stale := step.Class == history.OffsetFetch && step.Error == "" && step.Fault == ""
	for _, span := range step.Spans {
		switch key := (lookup{step.Instance, span.Partition}); step.Class {
		case history.Fetch:
			delete(l, key)
		case history.OffsetFetch:
			offset, known := l[key]
			stale, l[key] = stale && known && offset == span.To, span.To
		}
	}
	return stale
}
