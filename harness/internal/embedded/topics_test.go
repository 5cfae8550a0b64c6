package embedded_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness/internal/stage"
	"github.com/onceover-dev/onceover/properties/history"
)

const controller = 2

// recreateTopic makes the topic again, as Kafka Streams makes a window's changelog.
func (c client) recreateTopic() kmsg.CreateTopicsResponseTopic {
	ask[kmsg.Response](c, controller, &kmsg.DeleteTopicsRequest{Version: 5, TopicNames: []string{topic}}, nil)
	return ask[*kmsg.CreateTopicsResponse](c, controller, &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: topic, NumPartitions: 6, ReplicationFactor: -1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "cleanup.policy", Value: new("compact,delete")}, {Name: "retention.ms", Value: new("86400000")}},
	}}}, nil).Topics[0]
}

func TestAProcessorsOwnTopic(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		created := c.recreateTopic()
		if len(created.Configs) == 0 || slices.ContainsFunc(created.Configs, func(s kmsg.CreateTopicsResponseTopicConfig) bool { return s.Source < 0 }) {
			c.Errorf("a setting has no source: %+v", created.Configs)
		}
		if got := c.Leaders(topic); !slices.Equal(got, []int32{0, 1, 2, 0, 1, 2}) {
			c.Errorf("the leaders are %v", got)
		}
		lastYear := time.Now().AddDate(-1, 0, 0)
		c.write(wire.NoProducer, history.Record{Key: []byte("gone"), Time: lastYear}, nil)
		c.write(wire.NoProducer, history.Record{Key: []byte("old"), Value: []byte("a"), Time: lastYear}, nil)
		c.produce(wire.NoProducer, "b", nil)
		c.Compact()
		if got := c.read(); len(got) != 3 {
			c.Errorf("the log holds %+v, want the old records too", got)
		}
	})
}

func TestEligibleLeadersAreNotNull(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		reply := ask[*kmsg.DescribeTopicPartitionsResponse](c, 0, &kmsg.DescribeTopicPartitionsRequest{
			Topics: []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}, ResponsePartitionLimit: 10,
		}, nil)
		if got := reply.Topics[0].Partitions[0]; got.EligibleLeaderReplicas == nil || got.LastKnownELR == nil {
			c.Errorf("got %#v", got)
		}
	})
}
