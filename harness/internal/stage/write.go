package stage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	// batchBytes keeps a batch of small records under a broker's default limit.
	batchBytes        = 256 << 10
	upstreamTxnMillis = 900_000
)

// An upstream is a producer that feeds the processor: in one transaction, if it has an ID.
type upstream struct {
	id        string
	producer  wire.Producer
	sequences map[history.Partition]int32
}

func (a *admin) begin(id string) (*upstream, error) {
	request, route := &kmsg.InitProducerIDRequest{Version: 2, TransactionTimeoutMillis: upstreamTxnMillis}, a.controller
	if id != "" {
		request.TransactionalID, route = &id, a.txnCoordinator(id)
	}
	reply, err := ask[*kmsg.InitProducerIDResponse](a, route, request)
	if err != nil {
		return nil, err
	}
	return &upstream{id, wire.Producer{ID: reply.ProducerID, Epoch: reply.ProducerEpoch}, map[history.Partition]int32{}}, nil
}

func (a *admin) end(txn *upstream, commit bool) error {
	request := &kmsg.EndTxnRequest{Version: 3, TransactionalID: txn.id, ProducerID: txn.producer.ID, ProducerEpoch: txn.producer.Epoch, Commit: commit}
	_, err := ask[*kmsg.EndTxnResponse](a, a.txnCoordinator(txn.id), request)
	return err
}

// write appends records to their partitions, in txn if there is one, and sets
// their offsets.
func (a *admin) write(records []history.Record, txn *upstream) error {
	byPartition := map[history.Partition][]int{}
	for i, record := range records {
		byPartition[record.Home()] = append(byPartition[record.Home()], i)
	}
	var batch []history.Record
	for _, partition := range slices.SortedFunc(maps.Keys(byPartition), comparePartitions) {
		for left := byPartition[partition]; len(left) > 0; {
			batch = batch[:0]
			for size := 0; len(batch) < len(left); {
				next := records[left[len(batch)]]
				for _, header := range next.Headers {
					size += len(header.Key) + len(header.Value) + 8
				}
				if size += len(next.Key) + len(next.Value) + 32; size > batchBytes && len(batch) > 0 {
					break
				}
				batch = append(batch, next)
			}
			first, err := a.writeBatch(partition, batch, txn)
			if err != nil {
				return err
			}
			for i := range batch {
				records[left[i]].Offset = first + int64(i)
			}
			left = left[len(batch):]
		}
	}
	return nil
}

func (a *admin) writeBatch(partition history.Partition, batch []history.Record, txn *upstream) (first int64, err error) {
	request := &kmsg.ProduceRequest{Version: 8, Acks: -1, TimeoutMillis: 30_000}
	producer, sequence, encode := wire.NoProducer, int32(0), wire.EncodeIdempotentBatch
	if from := cmp.Or(txn, a.plain); from != nil {
		a.mu.Lock()
		producer, sequence = from.producer, from.sequences[partition]
		from.sequences[partition] += int32(len(batch))
		a.mu.Unlock()
	}
	if txn != nil {
		request.TransactionID, encode = &txn.id, wire.EncodeBatch
		if _, err := ask[*kmsg.AddPartitionsToTxnResponse](a, a.txnCoordinator(txn.id), &kmsg.AddPartitionsToTxnRequest{
			Version: 3, TransactionalID: txn.id, ProducerID: producer.ID, ProducerEpoch: producer.Epoch,
			Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: partition.Topic, Partitions: []int32{partition.Index}}},
		}); err != nil {
			return 0, err
		}
	}
	request.Topics = []kmsg.ProduceRequestTopic{{
		Topic: partition.Topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition.Index, Records: encode(batch, producer, sequence)}},
	}}
	reply, err := ask[*kmsg.ProduceResponse](a, a.leader(partition), request)
	if err != nil {
		return 0, err
	}
	return reply.Topics[0].Partitions[0].BaseOffset, nil
}
