package faults_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/faults/wire"
)

// An obliging broker takes every write, and notes its partitions.
type obliging struct{ written []string }

func (*obliging) Close() error { return nil }

func (b *obliging) RoundTrip(request *wire.Request) (*wire.Response, error) {
	reply := wire.Refuse(request.Msg, 0)
	if written, ok := reply.(*kmsg.ProduceResponse); ok {
		b.written = append(b.written, partitionsWith(written, 0)...)
		written.Brokers = []kmsg.ProduceResponseBroker{{NodeID: 1, Host: "leader"}}
	}
	return request.Answer(reply), nil
}

func partitionsWith(reply *kmsg.ProduceResponse, code int16) (names []string) {
	for _, topic := range reply.Topics {
		for _, partition := range topic.Partitions {
			if partition.ErrorCode == code {
				names = append(names, fmt.Sprintf("%s %d/%d", topic.Topic, topic.TopicID[0], partition.Partition))
			}
		}
	}
	slices.Sort(names)
	return names
}

func sendUnder(t *testing.T, fault string, broker wire.Conn, request kmsg.Request) (_ kmsg.Response, fired bool) {
	t.Helper()
	injector := faults.NewInjector(t.Context(), faults.MustParse(fault))
	injector.Proxy = proxy.New(proxy.Config{Dial: func(int32) (wire.Conn, error) { return broker, nil }, Intercept: injector.Intercept})
	socket, err := injector.Proxy.NewLink(0).Connect(0, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.Close() }()
	reply, err := wire.Call[kmsg.Response](wire.NewConn(socket), request)
	if err != nil {
		t.Fatal(err)
	}
	return reply, len(injector.Fired()) > 0
}

func TestAWriteFailsInOnePartitionAtEveryVersion(t *testing.T) {
	topic := func(id byte, partitions ...int32) kmsg.ProduceRequestTopic {
		made := kmsg.ProduceRequestTopic{Topic: fmt.Sprint("t", id), TopicID: [16]byte{id}}
		for _, partition := range partitions {
			made.Partitions = append(made.Partitions, kmsg.ProduceRequestTopicPartition{Partition: partition})
		}
		return made
	}
	for version := range kmsg.Produce.Request().MaxVersion() + 1 {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			t.Parallel()
			// A topic may come with no partitions, and more than once.
			write := &kmsg.ProduceRequest{Version: version, Acks: -1, Topics: []kmsg.ProduceRequestTopic{topic(3), topic(1, 0, 1), topic(2, 0), topic(1, 2)}}
			for fault, code := range map[string]int16{
				"error before produce 1 with NOT_ENOUGH_REPLICAS": kerr.NotEnoughReplicas.Code, "error during produce 1 with REQUEST_TIMED_OUT": kerr.RequestTimedOut.Code,
			} {
				broker := new(obliging)
				answer, _ := sendUnder(t, fault, broker, write)
				reply := answer.(*kmsg.ProduceResponse)
				applied, failed := partitionsWith(reply, 0), partitionsWith(reply, code)
				if code == kerr.RequestTimedOut.Code {
					applied = append(applied, failed...)
				}
				slices.Sort(applied)
				slices.Sort(broker.written)
				if len(failed) != 1 || len(partitionsWith(reply, 0)) != 3 || !slices.Equal(applied, broker.written) || version >= 10 && len(reply.Brokers) != 1 {
					t.Errorf("%s: the broker wrote %v, and the client got %+v", fault, broker.written, reply)
				}
			}
		})
	}
}

func TestAnErrorDoesNotFireOnARequestForNothing(t *testing.T) {
	for fault, request := range map[string]kmsg.Request{
		"error before produce 1 with NOT_ENOUGH_REPLICAS":     &kmsg.ProduceRequest{Acks: -1},
		"error during produce 1 with REQUEST_TIMED_OUT":       &kmsg.ProduceRequest{Acks: -1, Topics: make([]kmsg.ProduceRequestTopic, 1)},
		"error during offset-commit 1 with REQUEST_TIMED_OUT": new(kmsg.OffsetCommitRequest),
	} {
		if _, fired := sendUnder(t, fault, new(obliging), request); fired {
			t.Errorf("%s counts as tried", fault)
		}
	}
}
