package shared

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// cleaning is several rounds of a local cluster's cleaner, which tells no one when it is done.
const cleaning = 1500 * time.Millisecond

// Compact closes the open segment of each compacted topic, since the cleaner
// takes only closed ones. A segment closes on a write, so a marker is written.
func (l *lease) Compact() {
	configs, err := l.admin.DescribeTopicConfigs(l.ctx, l.prefixed(topicNames)...)
	var topics []string
	for _, topic := range configs {
		if slices.ContainsFunc(topic.Configs, func(c kadm.Config) bool {
			return c.Key == "cleanup.policy" && strings.Contains(c.MaybeValue(), "compact")
		}) {
			topics = append(topics, topic.Name)
		}
	}
	if err != nil || len(topics) == 0 {
		l.fail(err)
		return
	}
	l.fail(l.setSegmentAge(topics, "1"))
	l.fail(l.await(l.ctx, "a marker in each compacted topic", func(ctx context.Context) error { return l.mark(ctx, topics) }))
	l.fail(l.setSegmentAge(topics, forEver))
	select {
	case <-time.After(cleaning):
	case <-l.ctx.Done():
	}
}

func (l *lease) setSegmentAge(topics []string, millis string) error {
	return l.await(l.ctx, "a change of segment.ms", func(ctx context.Context) error {
		if _, err := l.admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: "segment.ms", Value: &millis}}, topics...); err != nil {
			return err
		}
		request := new(kmsg.DescribeConfigsRequest)
		for _, topic := range topics {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{"segment.ms"}})
		}
		for _, broker := range l.client.SeedBrokers() {
			reply, err := request.RequestWith(ctx, broker)
			if err != nil || slices.ContainsFunc(reply.Resources, func(r kmsg.DescribeConfigsResponseResource) bool {
				return len(r.Configs) == 0 || *r.Configs[0].Value != millis
			}) {
				return errors.Join(errNotYet, err)
			}
		}
		return nil
	})
}

// mark ends an empty transaction over every partition of the topics.
func (l *lease) mark(ctx context.Context, topics []string) error {
	const id = "onceover-cleaner"
	conn, err := l.Dial(l.TxnCoordinator(id))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	call := func(request kmsg.Request) (reply kmsg.Response) {
		if err == nil {
			if reply, err = wire.Call[kmsg.Response](conn, request); err == nil {
				err = kerr.ErrorForCode(wire.ErrorCode(reply))
			}
		}
		return reply
	}
	producer, _ := call(&kmsg.InitProducerIDRequest{Version: 2, TransactionalID: new(id), TransactionTimeoutMillis: 60_000}).(*kmsg.InitProducerIDResponse)
	if err != nil {
		return err
	}
	add := &kmsg.AddPartitionsToTxnRequest{Version: 3, TransactionalID: id, ProducerID: producer.ProducerID, ProducerEpoch: producer.ProducerEpoch}
	for _, topic := range topics {
		added := kmsg.AddPartitionsToTxnRequestTopic{Topic: strings.TrimPrefix(topic, l.prefix)}
		for partition := range l.Leaders(added.Topic) {
			added.Partitions = append(added.Partitions, int32(partition))
		}
		add.Topics = append(add.Topics, added)
	}
	call(add)
	call(&kmsg.EndTxnRequest{Version: 3, TransactionalID: id, ProducerID: add.ProducerID, ProducerEpoch: add.ProducerEpoch, Commit: true})
	if err != nil {
		return err
	}
	return l.await(ctx, "the markers", func(ctx context.Context) error {
		described, err := l.admin.DescribeTransactions(ctx, l.prefix+id)
		if described[l.prefix+id].State != "CompleteCommit" {
			return errors.Join(errNotYet, err)
		}
		return nil
	})
}
