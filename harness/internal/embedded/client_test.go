package embedded_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness/internal/embedded"
	"github.com/onceover-dev/onceover/harness/internal/stage"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	topic      = "events"
	group      = "group"
	txnID      = "txn"
	txnTimeout = time.Minute
)

// A client sends raw requests to a cluster that has one compacted topic.
type client struct {
	*testing.T
	*embedded.Cluster
	old bool
}

func withCluster(t *testing.T, config stage.Terms, test func(client)) {
	synctest.Test(t, func(t *testing.T) {
		config.Partitions = 1
		cluster, err := embedded.Start(config)
		if err != nil {
			t.Fatal(err)
		}
		defer cluster.Close()
		if err := cluster.CreateTopic(topic, 3, map[string]string{"cleanup.policy": "compact"}); err != nil {
			t.Fatal(err)
		}
		test(client{t, cluster, config.OldTransactions})
	})
}

func underBothProtocols(t *testing.T, test func(client)) {
	t.Run("new", func(t *testing.T) { withCluster(t, stage.Terms{}, test) })
	t.Run("old", func(t *testing.T) { withCluster(t, stage.Terms{OldTransactions: true}, test) })
}

func send[R kmsg.Response](c client, broker int32, request kmsg.Request) (reply R, err error) {
	conn, err := c.Dial(broker)
	if err != nil {
		return reply, err
	}
	defer func() { _ = conn.Close() }()
	return wire.Call[R](conn, request)
}

// ask sends a request whose reply must carry the error want, which may be nil.
func ask[R kmsg.Response](c client, broker int32, request kmsg.Request, want error) R {
	c.Helper()
	reply, err := send[R](c, broker, request)
	if err != nil {
		c.Fatal(err)
	}
	if got := kerr.ErrorForCode(wire.ErrorCode(reply)); !errors.Is(got, want) {
		c.Fatalf("%T v%d: got %v, want %v", request, request.GetVersion(), got, want)
	}
	return reply
}

// version picks between the two transaction protocols.
func (c client) version(old, current int16) int16 {
	if c.old {
		return old
	}
	return current
}

func (c client) initProducer(was wire.Producer, want error) wire.Producer {
	c.Helper()
	reply := ask[*kmsg.InitProducerIDResponse](c, c.Coordinator(txnID), &kmsg.InitProducerIDRequest{
		Version: 4, TransactionalID: new(txnID), TransactionTimeoutMillis: int32(txnTimeout.Milliseconds()), ProducerID: was.ID, ProducerEpoch: was.Epoch,
	}, want)
	return wire.Producer{ID: reply.ProducerID, Epoch: reply.ProducerEpoch}
}

func (c client) takeOver() wire.Producer {
	c.Helper()
	return c.initProducer(wire.NoProducer, nil)
}

// produce writes to partition 0, always under the same key.
func (c client) produce(p wire.Producer, value string, want error) {
	c.Helper()
	c.write(p, history.Record{Key: []byte("k"), Value: []byte(value), Time: time.Now()}, want)
}

func (c client) write(p wire.Producer, record history.Record, want error) {
	c.Helper()
	batch := wire.EncodeBatch([]history.Record{record}, p, 0)
	request := &kmsg.ProduceRequest{Version: c.version(11, 12), Acks: -1, Topics: []kmsg.ProduceRequestTopic{{
		Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch}},
	}}}
	if p != wire.NoProducer {
		request.TransactionID = new(txnID)
		if c.old && want == nil {
			ask[kmsg.Response](c, c.Coordinator(txnID), &kmsg.AddPartitionsToTxnRequest{
				Version: 3, TransactionalID: txnID, ProducerID: p.ID, ProducerEpoch: p.Epoch,
				Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: topic, Partitions: []int32{0}}},
			}, nil)
		}
	}
	ask[kmsg.Response](c, c.Leaders(topic)[0], request, want)
}

// endTxn returns the producer for the next transaction.
func (c client) endTxn(p wire.Producer, commit bool, want error) wire.Producer {
	c.Helper()
	reply := ask[*kmsg.EndTxnResponse](c, c.Coordinator(txnID), &kmsg.EndTxnRequest{
		Version: c.version(3, 5), TransactionalID: txnID, ProducerID: p.ID, ProducerEpoch: p.Epoch, Commit: commit,
	}, want)
	if c.old {
		return p
	}
	return wire.Producer{ID: reply.ProducerID, Epoch: reply.ProducerEpoch}
}

// read returns what a read_committed reader gets from partition 0.
func (c client) read() []history.Record {
	c.Helper()
	reply := ask[*kmsg.FetchResponse](c, c.Leaders(topic)[0], &kmsg.FetchRequest{
		Version: 6, ReplicaID: -1, MaxBytes: 1 << 20, IsolationLevel: 1,
		Topics: []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{{PartitionMaxBytes: 1 << 20}}}},
	}, nil)
	records, _, err := wire.DecodeRecords(topic, &reply.Topics[0].Partitions[0], 0, kgo.DefaultDecompressor())
	if err != nil {
		c.Fatal(err)
	}
	return records
}

func (c client) wantValues(want string) {
	c.Helper()
	got := ""
	for _, record := range c.read() {
		got += string(record.Value)
	}
	if got != want {
		c.Errorf("the log holds %q, want %q", got, want)
	}
}
