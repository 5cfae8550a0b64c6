package embedded

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// A transaction is what is known of one transactional ID.
type transaction struct {
	producer wire.Producer
	// owned is the epoch at which the ID's present owner took it.
	owned   int16
	pending map[groupPartition]bool
}

// fenced reports whether a newer owner has taken the ID. kfake lets such a
// producer take it back with InitProducerId, or end a transaction one epoch late.
func (c *Cluster) fenced(id string, producer wire.Producer) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	txn := c.transactions[id]
	return txn != nil && producer.ID == txn.producer.ID && producer.Epoch < txn.owned
}

// fencedCode is PRODUCER_FENCED for the versions that know it.
func fencedCode(version, since int16) int16 {
	if version < since {
		return kerr.InvalidProducerEpoch.Code
	}
	return kerr.ProducerFenced.Code
}

func (c *conn) initProducer(request *wire.Request, msg *kmsg.InitProducerIDRequest) (*wire.Response, error) {
	if msg.TransactionalID == nil {
		return c.Conn.RoundTrip(request)
	}
	id, recovering := *msg.TransactionalID, msg.Version >= 3 && msg.ProducerID >= 0
	if recovering && c.cluster.fenced(id, wire.Producer{ID: msg.ProducerID, Epoch: msg.ProducerEpoch}) {
		return request.Answer(wire.Refuse(msg, fencedCode(msg.Version, 4))), nil
	}
	response, err := c.Conn.RoundTrip(request)
	if succeeded(response, err) {
		reply := response.Msg().(*kmsg.InitProducerIDResponse)
		c.cluster.mu.Lock()
		defer c.cluster.mu.Unlock()
		txn := &transaction{producer: wire.Producer{ID: reply.ProducerID, Epoch: reply.ProducerEpoch}, owned: reply.ProducerEpoch}
		if previous := c.cluster.transactions[id]; recovering && previous != nil {
			txn.owned = previous.owned
		}
		c.cluster.transactions[id] = txn
	}
	return response, err
}

func (c *conn) endTxn(request *wire.Request, msg *kmsg.EndTxnRequest) (*wire.Response, error) {
	if c.cluster.fenced(msg.TransactionalID, wire.Producer{ID: msg.ProducerID, Epoch: msg.ProducerEpoch}) {
		return request.Answer(wire.Refuse(msg, fencedCode(msg.Version, 2))), nil
	}
	response, err := c.Conn.RoundTrip(request)
	c.cluster.mu.Lock()
	defer c.cluster.mu.Unlock()
	if txn := c.cluster.transactions[msg.TransactionalID]; txn != nil && succeeded(response, err) && msg.ProducerEpoch >= txn.producer.Epoch {
		txn.pending = nil
		if reply := response.Msg().(*kmsg.EndTxnResponse); reply.Version >= 5 && reply.ProducerID >= 0 {
			txn.producer = wire.Producer{ID: reply.ProducerID, Epoch: reply.ProducerEpoch}
		}
	}
	return response, err
}

// refuseStaleWrite turns away a write from an old epoch. kfake does too, but
// only after opening a transaction that then times out under the ID's owner.
func (c *Cluster) refuseStaleWrite(write *kmsg.ProduceRequest) kmsg.Response {
	if write.TransactionID == nil || write.Acks == 0 {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	txn := c.transactions[*write.TransactionID]
	for _, topic := range write.Topics {
		for _, partition := range topic.Partitions {
			for batch := range wire.Batches(partition.Records) {
				if txn != nil && batch.ProducerID == txn.producer.ID && batch.ProducerEpoch < txn.producer.Epoch {
					return wire.Refuse(write, kerr.InvalidProducerEpoch.Code)
				}
			}
		}
	}
	return nil
}
