package embedded

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// spreadLeaders deals a new topic's partitions out in turn, as Kafka does. kfake
// draws them at random, which makes runs differ.
func (c *Cluster) spreadLeaders(topic string) {
	c.noteTopic(topic)
	for partition := range c.Leaders(topic) {
		c.lead(topic, partition, int32(partition%brokers))
	}
}

// createTopics treats the processor's own topics as CreateTopic does the harness's.
// Nothing in them expires, since events carry old timestamps.
func (c *conn) createTopics(request *wire.Request, msg *kmsg.CreateTopicsRequest) (*wire.Response, error) {
	lasting := *msg
	lasting.Topics = slices.Clone(msg.Topics)
	for i, topic := range msg.Topics {
		// The last of two settings wins.
		lasting.Topics[i].Configs = append(slices.Clone(topic.Configs),
			kmsg.CreateTopicsRequestTopicConfig{Name: tombstoneSetting, Value: new(keepTombstones)},
			kmsg.CreateTopicsRequestTopicConfig{Name: "retention.ms", Value: new("-1")})
	}
	response, err := c.Conn.RoundTrip(request.Replace(&lasting))
	reply, ok := response.Msg().(*kmsg.CreateTopicsResponse)
	if !ok {
		return response, err
	}
	for _, topic := range reply.Topics {
		for i := range topic.Configs {
			// kfake names no source, which the Java admin client dies of.
			topic.Configs[i].Source = int8(kmsg.ConfigSourceDynamicTopicConfig)
		}
		if topic.ErrorCode == 0 && !msg.ValidateOnly {
			c.cluster.spreadLeaders(topic.Topic)
		}
	}
	return request.Answer(reply), nil
}

// describeTopics gives empty lists of eligible leaders. kfake's are null, which
// the Java admin client, and so every Kafka Streams application, dies of.
func (c *conn) describeTopics(request *wire.Request) (*wire.Response, error) {
	response, err := c.Conn.RoundTrip(request)
	reply, ok := response.Msg().(*kmsg.DescribeTopicPartitionsResponse)
	if !ok {
		return response, err
	}
	for _, topic := range reply.Topics {
		for i := range topic.Partitions {
			topic.Partitions[i].EligibleLeaderReplicas, topic.Partitions[i].LastKnownELR = []int32{}, []int32{}
		}
	}
	return request.Answer(reply), nil
}
