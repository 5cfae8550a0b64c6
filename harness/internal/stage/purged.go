package stage

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/properties/history"
)

// readTopics reads the outputs and the topics between stages. From those a
// processor may delete what it has consumed, as Kafka Streams does.
func (r *run) readTopics(relayed []string, wave int) error {
	for {
		readErr := r.reader.read(slices.Concat(r.Outputs, relayed), wave)
		if !errors.Is(readErr, kerr.OffsetOutOfRange) {
			return readErr
		}
		skipped := false
		for topic, log := range r.reader.topics {
			if slices.Contains(r.Outputs, topic) {
				continue
			}
			for index := range log.partitions {
				start, err := r.admin.logStart(history.Partition{Topic: topic, Index: int32(index)})
				if err != nil {
					return err
				}
				if state := &log.partitions[index]; start > state.next {
					state.next, skipped = start, true
				}
			}
		}
		if !skipped {
			return readErr
		}
	}
}

func (a *admin) logStart(partition history.Partition) (int64, error) {
	const earliest = -2
	reply, err := ask[*kmsg.ListOffsetsResponse](a, a.leader(partition), &kmsg.ListOffsetsRequest{Version: 2, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{{
		Topic: partition.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{{Partition: partition.Index, Timestamp: earliest}},
	}}})
	if err != nil {
		return 0, err
	}
	return reply.Topics[0].Partitions[0].Offset, nil
}
