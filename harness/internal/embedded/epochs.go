package embedded

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// endOfEpoch answers for a leader epoch after which nothing has been written.
// A Kafka leader notes its epoch on election, so the old one ends where the log
// does. kfake says that it knows of none, which a consumer takes for truncation.
func (c *conn) endOfEpoch(request *wire.Request, msg *kmsg.OffsetForLeaderEpochRequest) (*wire.Response, error) {
	response, err := c.Conn.RoundTrip(request)
	reply, ok := response.Msg().(*kmsg.OffsetForLeaderEpochResponse)
	if !ok {
		return response, err
	}
	asked := map[groupPartition]int32{}
	for _, topic := range msg.Topics {
		for _, partition := range topic.Partitions {
			asked[groupPartition{topic: topic.Topic, partition: partition.Partition}] = partition.LeaderEpoch
		}
	}
	for _, topic := range reply.Topics {
		for _, log := range c.cluster.partitions(topic.Topic) {
			epoch := asked[groupPartition{topic: topic.Topic, partition: log.Partition}]
			for i := range topic.Partitions {
				answer := &topic.Partitions[i]
				if answer.Partition == log.Partition && answer.ErrorCode == 0 && answer.EndOffset < 0 && epoch >= 0 && epoch <= log.Epoch {
					answer.LeaderEpoch, answer.EndOffset = epoch, log.HighWatermark
				}
			}
		}
	}
	return request.Answer(reply), nil
}
