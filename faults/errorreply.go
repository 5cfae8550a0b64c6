package faults

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/properties/history"
)

// legalErrors holds passing errors that a broker can give for each API. Those
// under During are indefinite: the request may have been applied all the same.
// Errors that announce a rebalance or a fencing are absent, since those are
// caused for real.
var legalErrors = func() map[history.Class]map[proxy.Phase][]*kerr.Error {
	type byPhase = map[proxy.Phase][]*kerr.Error
	commit := byPhase{
		proxy.Before: {kerr.UnknownServerError, kerr.NotCoordinator, kerr.CoordinatorLoadInProgress},
		proxy.During: {kerr.RequestTimedOut, kerr.CoordinatorNotAvailable},
	}
	busy := byPhase{proxy.Before: {kerr.ConcurrentTransactions, kerr.NotCoordinator}}
	group := byPhase{proxy.Before: {kerr.NotCoordinator, kerr.CoordinatorNotAvailable}}
	loading := byPhase{proxy.Before: {kerr.CoordinatorLoadInProgress}}
	return map[history.Class]byPhase{
		history.Produce: {
			proxy.Before: {kerr.UnknownServerError, kerr.NotLeaderForPartition, kerr.NotEnoughReplicas},
			proxy.During: {kerr.RequestTimedOut, kerr.NotEnoughReplicasAfterAppend},
		},
		history.Fetch:           {proxy.During: {kerr.UnknownServerError, kerr.NotLeaderForPartition}},
		history.OffsetCommit:    commit,
		history.TxnOffsetCommit: commit,
		history.EndTxn: {
			proxy.Before: {kerr.UnknownServerError, kerr.ConcurrentTransactions, kerr.NotCoordinator},
			proxy.During: {kerr.CoordinatorNotAvailable},
		},
		history.AddPartitions:   busy,
		history.AddOffsets:      busy,
		history.InitProducer:    loading,
		history.OffsetFetch:     loading,
		history.ListOffsets:     {proxy.Before: {kerr.NotLeaderForPartition}},
		history.Join:            group,
		history.Sync:            group,
		history.Heartbeat:       group,
		history.FindCoordinator: {proxy.Before: {kerr.CoordinatorNotAvailable}},
	}
}()

func errorNames(f Fault) (names []string) {
	for _, legal := range legalErrors[f.Step][f.When] {
		names = append(names, legal.Message)
	}
	return names
}

// errorReply answers with an error code. A write fails in its first partition only.
var errorReply = kind{
	name:    "error",
	steps:   slices.DeleteFunc(slices.Clone(requestSteps), func(c history.Class) bool { return legalErrors[c] == nil }),
	phases:  eitherSide,
	details: errorNames,
	variants: func(plain Fault, step *history.Step, _ Traits) (variants []Fault) {
		for _, legal := range legalErrors[plain.Step][plain.When] {
			variants = append(variants, only(admits(step, legal), plain.with(legal.Message))...)
		}
		return variants
	},
	fire: fireError,
}

// failingWrite is how long a write takes to fail: long enough for a client that
// pipelines to have sent the next.
const failingWrite = 20 * time.Millisecond

// admits is false for errors about replication, when the write does not wait for it.
func admits(step *history.Step, legal *kerr.Error) bool {
	return !step.NoAcks && (!step.WeakAcks || legal == kerr.UnknownServerError || legal == kerr.NotLeaderForPartition)
}

func fireError(f *firing) {
	legal := legalErrors[f.fault.Step][f.fault.When][slices.Index(errorNames(f.fault), f.fault.With)]
	var admitted bool
	f.x.Amend(func(step *history.Step) { admitted = admits(step, legal) && step.Error == "" })
	if !admitted {
		f.misfire()
		return
	}
	if f.fault.Step == history.Produce {
		defer f.sleep(failingWrite)
	}
	switch reply := f.x.Response.Msg().(type) {
	case *kmsg.FetchResponse:
		failFirstFetched(reply, legal.Code)
		f.x.Answer(reply)
	case *kmsg.ProduceResponse:
		first := &reply.Topics[0].Partitions[0]
		first.ErrorCode, first.BaseOffset = legal.Code, -1
		f.x.Answer(reply)
	default:
		if write, ok := f.x.Request.Msg.(*kmsg.ProduceRequest); ok {
			refuseFirstPartition(f.x, write, legal.Code)
		} else {
			f.x.Answer(wire.Refuse(f.x.Request.Msg, legal.Code))
		}
	}
}

func failFirstFetched(reply *kmsg.FetchResponse, code int16) {
	for _, topic := range reply.Topics {
		for i := range topic.Partitions {
			if fetched := &topic.Partitions[i]; len(fetched.RecordBatches) > 0 {
				fetched.ErrorCode, fetched.RecordBatches, fetched.AbortedTransactions = code, []byte{}, nil
				return
			}
		}
	}
}

func size(topic kmsg.ProduceRequestTopic) (bytes int) {
	for _, partition := range topic.Partitions {
		bytes += len(partition.Records)
	}
	return bytes
}

func refuseFirstPartition(x *proxy.Exchange, write *kmsg.ProduceRequest, code int16) {
	rest := *write
	// The topic with the least data goes first: a rare write would otherwise seldom fail.
	rest.Topics = slices.SortedStableFunc(slices.Values(write.Topics), func(a, b kmsg.ProduceRequestTopic) int { return size(a) - size(b) })
	reply := wire.Refuse(&rest, code).(*kmsg.ProduceResponse)
	if len(rest.Topics) == 0 || len(rest.Topics[0].Partitions) == 0 {
		x.Answer(reply)
		return
	}
	rest.Topics[0].Partitions = rest.Topics[0].Partitions[1:]
	forwarded, err := x.Forward(&rest)
	written, ok := forwarded.(*kmsg.ProduceResponse)
	if err != nil || !ok {
		x.Drop()
		return
	}
	for _, topic := range written.Topics {
		refused := reply.Topics[slices.IndexFunc(reply.Topics, func(t kmsg.ProduceResponseTopic) bool {
			return t.Topic == topic.Topic && t.TopicID == topic.TopicID
		})].Partitions
		for _, partition := range topic.Partitions {
			refused[slices.IndexFunc(refused, func(p kmsg.ProduceResponseTopicPartition) bool { return p.Partition == partition.Partition })] = partition
		}
	}
	x.Answer(reply)
}
