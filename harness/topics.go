package harness

import (
	"cmp"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/harness/internal/stage"
)

// epoch is where the timestamps of drawn events begin, whatever the clock says.
var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func (s Spec) topic(name string) Topic {
	topic := Topic{Name: name}
	if i := slices.IndexFunc(s.Topics, func(t Topic) bool { return t.Name == name }); i >= 0 {
		topic = s.Topics[i]
	}
	topic.Partitions = cmp.Or(topic.Partitions, s.Partitions)
	return topic
}

func (s Spec) outputTopics() (names []string) {
	for _, output := range s.Outputs {
		if output.isTopic() {
			names = append(names, output.Name)
		}
	}
	return names
}

func (s Spec) stageTopics() (topics []stage.Topic) {
	names := slices.Concat(s.Input.Topics(), s.outputTopics())
	for _, topic := range s.Topics {
		if !slices.Contains(names, topic.Name) {
			names = append(names, topic.Name)
		}
	}
	for _, name := range names {
		topic := s.topic(name)
		made := stage.Topic{Name: name, Partitions: topic.Partitions}
		if topic.Compact {
			made.Settings = map[string]string{"cleanup.policy": "compact"}
		}
		for i, record := range topic.Preload {
			record.Topic, record.Time = name, cmp.Or(record.Time, epoch)
			record.Partition = s.partitionOf(record, i)
			made.Preloaded = append(made.Preloaded, record)
		}
		topics = append(topics, made)
	}
	return topics
}

// partitionOf hashes a key as the Java producer does, and deals out the rest in turn.
func (s Spec) partitionOf(record Record, turn int) int32 {
	partitions := s.topic(record.Topic).Partitions
	if record.Key == nil {
		return int32(turn % partitions)
	}
	return int32(kgo.StickyKeyPartitioner(nil).ForTopic(record.Topic).Partition(&kgo.Record{Key: record.Key}, partitions))
}
