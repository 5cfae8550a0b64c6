package mistakes

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// sendOffsets makes the offsets after the orders part of the open transaction.
func (t *transactor) sendOffsets(ctx context.Context, orders []*kgo.Record) error {
	producer, epoch, err := t.producer.ProducerID(ctx)
	if err != nil {
		return err
	}
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.ProducerID, add.ProducerEpoch, add.Group = t.id, producer, epoch, group
	added, err := add.RequestWith(ctx, t.producer)
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(added.ErrorCode); err != nil {
		return err
	}

	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID, commit.ProducerID, commit.ProducerEpoch, commit.Group = t.id, producer, epoch, group
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: Orders, Partitions: offsetsAfter(orders)}}
	if t.mistake != ZombieNotFenced {
		// With these, the group refuses an instance whose partitions have gone to another.
		commit.MemberID, commit.Generation = t.consumer.GroupMetadata()
	}
	committed, err := commit.RequestWith(ctx, t.producer)
	if err != nil {
		return err
	}
	for _, topic := range committed.Topics {
		for _, partition := range topic.Partitions {
			err = errors.Join(err, kerr.ErrorForCode(partition.ErrorCode))
		}
	}
	return err
}

// offsetsAfter relies on a poll holding each partition's records in order.
func offsetsAfter(orders []*kgo.Record) (offsets []kmsg.TxnOffsetCommitRequestTopicPartition) {
	index := map[int32]int{}
	for _, order := range orders {
		if _, known := index[order.Partition]; !known {
			index[order.Partition] = len(offsets)
			offsets = append(offsets, kmsg.NewTxnOffsetCommitRequestTopicPartition())
		}
		offset := &offsets[index[order.Partition]]
		offset.Partition, offset.Offset = order.Partition, order.Offset+1
	}
	return offsets
}
