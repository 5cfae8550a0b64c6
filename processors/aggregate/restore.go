package aggregate

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/processors/delivery"
)

// Restore reads one partition of a changelog into a table. It reads to the high
// watermark, and so waits for any open transaction: committed updates may lie
// behind one.
func Restore(ctx context.Context, changelog string, partition int32, opts ...kgo.Opt) (map[string][]byte, error) {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // the last offset is often a transaction's marker
	}, opts...)...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	end, err := highWatermark(ctx, client, changelog, partition)
	if err != nil {
		return nil, err
	}
	table := map[string][]byte{}
	if end > 0 {
		client.AddConsumePartitions(map[string]map[int32]kgo.Offset{changelog: {partition: kgo.NewOffset().AtStart()}})
	}
	for next := int64(0); next < end; {
		records, err := delivery.Poll(ctx, client, 0)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if next = record.Offset + 1; !record.Attrs.IsControl() {
				table[string(record.Key)] = record.Value
			}
		}
	}
	return table, nil
}

func highWatermark(ctx context.Context, client *kgo.Client, topic string, partition int32) (int64, error) {
	const latest = -1
	asked := kmsg.NewListOffsetsRequestTopicPartition()
	asked.Partition, asked.Timestamp = partition, latest
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}}}
	reply, err := request.RequestWith(ctx, client)
	if err != nil {
		return 0, err
	}
	answer := reply.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}
