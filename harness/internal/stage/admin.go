package stage

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/properties/history"
)

// admin makes the harness's own requests, past the proxy. A full client would
// cost as much to start as the processor under test does.
type admin struct {
	cluster Cluster
	mu      sync.Mutex
	idle    map[int32][]wire.Conn
}

func newAdmin(cluster Cluster) *admin { return &admin{cluster: cluster, idle: map[int32][]wire.Conn{}} }

func (a *admin) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, conns := range a.idle {
		for _, conn := range conns {
			_ = conn.Close()
		}
	}
}

func (a *admin) take(broker int32) (wire.Conn, error) {
	a.mu.Lock()
	conns := a.idle[broker]
	if len(conns) == 0 {
		a.mu.Unlock()
		return a.cluster.Dial(broker)
	}
	defer a.mu.Unlock()
	a.idle[broker] = conns[:len(conns)-1]
	return conns[len(conns)-1], nil
}

// ask sends a request to the broker that route names, and again if a fault
// moved its target meanwhile.
func ask[R kmsg.Response](a *admin, route func() int32, request kmsg.Request) (reply R, err error) {
	const attempts = 5
	for range attempts {
		broker := route()
		var conn wire.Conn
		if conn, err = a.take(broker); err != nil {
			break
		}
		if reply, err = wire.Call[R](conn, request); err != nil {
			_ = conn.Close()
			break
		}
		a.mu.Lock()
		a.idle[broker] = append(a.idle[broker], conn)
		a.mu.Unlock()
		if err = kerr.ErrorForCode(wire.ErrorCode(reply)); !kerr.IsRetriable(err) {
			break
		}
	}
	if err != nil {
		err = fmt.Errorf("the harness's own %s request failed: %w", kmsg.NameForKey(request.Key()), err)
	}
	return reply, err
}

func (a *admin) leader(p history.Partition) func() int32 {
	return func() int32 {
		if leaders := a.cluster.Leaders(p.Topic); int(p.Index) < len(leaders) {
			return leaders[p.Index]
		}
		return 0 // any broker will say that there is no such partition
	}
}

func (a *admin) coordinator(key string) func() int32 {
	return func() int32 { return a.cluster.Coordinator(key) }
}

func (a *admin) createTopics(topics []Topic) error {
	for _, topic := range topics {
		if err := a.cluster.CreateTopic(topic.Name, topic.Partitions, topic.Settings); err != nil {
			return err
		}
		if err := a.write(slices.Clone(topic.Preloaded), nil); err != nil {
			return err
		}
	}
	return nil
}

// startAt leaves empty topics with their first offset at first.
func (a *admin) startAt(first int, topics []string) error {
	if first == 0 {
		return nil
	}
	var filler []history.Record
	var positions []history.Position
	for _, topic := range topics {
		for index := range a.cluster.Leaders(topic) {
			record := history.Record{Topic: topic, Partition: int32(index), Key: []byte{}, Time: time.Now()}
			filler = append(filler, slices.Repeat([]history.Record{record}, first)...)
			positions = append(positions, history.Position{Partition: record.Home(), Committed: int64(first)})
		}
	}
	if err := a.write(filler, nil); err != nil {
		return err
	}
	return a.deleteConsumed(positions, topics)
}

// committed returns a group's offsets.
func (a *admin) committed(group string) (map[history.Partition]int64, error) {
	reply, err := ask[*kmsg.OffsetFetchResponse](a, a.coordinator(group), &kmsg.OffsetFetchRequest{Version: 5, Group: group})
	if err != nil {
		return nil, err
	}
	offsets := map[history.Partition]int64{}
	for _, entry := range wire.FetchedOffsets(reply) {
		offsets[history.Partition{Topic: entry.Topic, Index: entry.Partition}] = *entry.Offset
	}
	return offsets, nil
}

// endSession does what a session timeout would. An error means that the member
// has gone already, and otherwise its timeout is still there to fall back on.
func (a *admin) endSession(member proxy.Member) {
	if member.ServerSide {
		leave := kmsg.NewPtrConsumerGroupHeartbeatRequest()
		leave.Version, leave.Group, leave.MemberID, leave.MemberEpoch = 1, member.Group, member.ID, -1
		_, _ = ask[*kmsg.ConsumerGroupHeartbeatResponse](a, a.coordinator(member.Group), leave)
		return
	}
	// By member ID alone, so that a successor with the same static ID is spared.
	leave := &kmsg.LeaveGroupRequest{Version: 3, Group: member.Group, Members: []kmsg.LeaveGroupRequestMember{{MemberID: member.ID}}}
	_, _ = ask[*kmsg.LeaveGroupResponse](a, a.coordinator(member.Group), leave)
}

func (a *admin) preparingRebalance(group string) bool {
	reply, err := ask[*kmsg.DescribeGroupsResponse](a, a.coordinator(group), &kmsg.DescribeGroupsRequest{Groups: []string{group}})
	return err != nil || reply.Groups[0].State == "PreparingRebalance"
}

// abort does what a transaction timeout would. It names the dead producer's
// epoch, so the broker refuses it if a successor has taken the ID.
func (a *admin) abort(txn proxy.Transaction) {
	_, _ = ask[*kmsg.InitProducerIDResponse](a, a.coordinator(txn.ID), &kmsg.InitProducerIDRequest{
		Version: 4, TransactionalID: &txn.ID, TransactionTimeoutMillis: txn.TimeoutMillis,
		ProducerID: txn.Producer.ID, ProducerEpoch: txn.Producer.Epoch,
	})
}

func (a *admin) controller() int32 { return int32(len(a.cluster.Brokers()) - 1) }

func (a *admin) addPartitions(topics []string) error {
	request := kmsg.NewPtrCreatePartitionsRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.CreatePartitionsRequestTopic{Topic: topic, Count: int32(len(a.cluster.Leaders(topic)) + 1)})
	}
	reply, err := ask[*kmsg.CreatePartitionsResponse](a, a.controller, request)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(reply.Topics[0].ErrorCode)
}

func (a *admin) deleteConsumed(positions []history.Position, topics []string) error {
	for _, position := range positions {
		if position.Committed <= 0 || !slices.Contains(topics, position.Topic) {
			continue
		}
		request := kmsg.NewPtrDeleteRecordsRequest()
		request.Topics = []kmsg.DeleteRecordsRequestTopic{{
			Topic: position.Topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: position.Index, Offset: position.Committed}},
		}}
		if _, err := ask[*kmsg.DeleteRecordsResponse](a, a.leader(position.Partition), request); err != nil {
			return err
		}
	}
	return nil
}
