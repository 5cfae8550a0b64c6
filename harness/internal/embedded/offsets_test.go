package embedded_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness/internal/stage"
)

func (c client) stage(p wire.Producer, partition int32, offset int64) {
	c.Helper()
	if c.old {
		ask[kmsg.Response](c, c.Coordinator(txnID), &kmsg.AddOffsetsToTxnRequest{TransactionalID: txnID, ProducerID: p.ID, ProducerEpoch: p.Epoch, Group: group}, nil)
	}
	ask[kmsg.Response](c, c.Coordinator(group), &kmsg.TxnOffsetCommitRequest{
		Version: c.version(3, 5), TransactionalID: txnID, Group: group, ProducerID: p.ID, ProducerEpoch: p.Epoch, Generation: -1,
		Topics: []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Partition: partition, Offset: offset}}}},
	}, nil)
}

func (c client) commit(partition int32, offset int64) {
	c.Helper()
	ask[kmsg.Response](c, c.Coordinator(group), &kmsg.OffsetCommitRequest{
		Version: 8, Group: group, Generation: -1,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: partition, Offset: offset}}}},
	}, nil)
}

func (c client) wantOffsetIn(version int16, partition int32, offset int64, want error) {
	c.Helper()
	partitions := []int32{partition}
	got := wire.FetchedOffsets(ask[*kmsg.OffsetFetchResponse](c, c.Coordinator(group), &kmsg.OffsetFetchRequest{
		Version: version, RequireStable: version >= 7,
		Group: group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: partitions}},
		Groups: []kmsg.OffsetFetchRequestGroup{{
			Group: group, MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: topic, TopicID: c.topicID(), Partitions: partitions}},
		}},
	}, want))
	if len(got) != 1 {
		c.Fatalf("v%d: got %d offsets, want one", version, len(got))
	}
	if *got[0].Offset != offset {
		c.Errorf("v%d: partition %d is at %d, want %d", version, partition, *got[0].Offset, offset)
	}
}

// wantOffset asks in the old form, the batched one, and the one by topic ID.
func (c client) wantOffset(partition int32, offset int64, want error) {
	c.Helper()
	for _, version := range []int16{7, 8, 10} {
		c.wantOffsetIn(version, partition, offset, want)
	}
}

func (c client) topicID() [16]byte {
	request := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new(topic)}}}
	return ask[*kmsg.MetadataResponse](c, 0, request, nil).Topics[0].TopicID
}

func TestTheLaterCommitWins(t *testing.T) {
	underBothProtocols(t, func(c client) {
		p := c.takeOver()
		c.stage(p, 0, 5)
		c.stage(p, 1, 5)
		c.commit(0, 3)
		c.commit(2, 3)
		c.stage(p, 2, 5)
		c.endTxn(p, true, nil)
		c.wantOffset(0, 3, nil)
		c.wantOffset(1, 5, nil)
		c.wantOffset(2, 5, nil)
	})
}

func TestOnlyPendingPartitionsAreUnstable(t *testing.T) {
	for name, end := range map[string]func(client, wire.Producer){
		"abort":     func(c client, p wire.Producer) { c.endTxn(p, false, nil) },
		"take-over": func(c client, _ wire.Producer) { c.takeOver() },
		"timeout":   func(client, wire.Producer) { time.Sleep(2 * txnTimeout) },
	} {
		t.Run(name, func(t *testing.T) {
			underBothProtocols(t, func(c client) {
				c.commit(0, 1)
				c.commit(1, 2)
				p := c.takeOver()
				c.stage(p, 0, 5)
				c.wantOffset(0, -1, kerr.UnstableOffsetCommit)
				c.wantOffset(1, 2, nil)
				c.wantOffsetIn(5, 0, 1, nil) // too old to ask for stable offsets
				end(c, p)
				c.wantOffset(0, 1, nil)
			})
		})
	}
}

func TestAnUnknownGroupHasNoOffsets(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		for version := int16(1); version <= 10; version++ {
			c.wantOffsetIn(version, 0, -1, nil)
		}
	})
}
