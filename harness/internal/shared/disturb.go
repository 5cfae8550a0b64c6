package shared

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/onceover-dev/onceover/faults"
)

func (l *lease) Strike(broker int32, blow faults.Blow) (restore func()) {
	if broker < 0 || !l.striking.TryLock() {
		return nil
	}
	if l.ctx.Err() != nil {
		l.striking.Unlock()
		return nil
	}
	l.blows.Add(1)
	undo := l.site.Machines.Strike(broker, blow)
	return func() {
		defer l.striking.Unlock()
		defer l.blows.Add(1)
		err := undo()
		if err == nil {
			err = l.awaitReplicas(context.Background())
		}
		l.fail(err)
	}
}

// moving runs a change of leaders, which needs every broker. It does nothing while one is down.
func (l *lease) moving(move func() error) {
	if l.Powers()&faults.Moves != 0 && l.calm()() {
		defer l.forgetRoutes()
		calm := l.calm()
		if err := move(); calm() {
			l.fail(err)
		}
	}
}

// lead gives a partition, named in full, to the broker that choose picks given its leader.
func (l *lease) lead(topic string, partition int32, choose func(leader int32) int32) error {
	to, calm := int32(-1), l.calm()
	return l.await(l.ctx, "a new leader of "+topic, func(ctx context.Context) error {
		found, err := partitions(ctx, l.client, topic)
		if err != nil || int(partition) >= len(found) || !calm() {
			return unless(err, kerr.UnknownTopicOrPartition)
		}
		now := found[partition]
		if to < 0 {
			to = choose(now.Leader)
		}
		place := slices.Index(now.Replicas, to)
		if now.Leader == to || place < 0 {
			return nil
		}
		_, err = l.admin.AlterPartitionAssignments(ctx, kadm.AlterPartitionAssignmentsReq{topic: {partition: slices.Concat(now.Replicas[place:], now.Replicas[:place])}})
		_, electErr := l.admin.ElectLeaders(ctx, kadm.ElectPreferredReplica, kadm.TopicsSet{topic: {partition: {}}})
		return errors.Join(errNotYet, err, electErr)
	})
}

func (l *lease) next(broker int32) int32 { return (broker + 1) % l.Count() }

func (l *lease) MoveLeaders(from int32) {
	l.moving(func() (err error) {
		for _, topic := range l.used(topicNames) {
			for partition, leader := range l.leaders(topic) {
				if leader != from {
					continue
				}
				err = errors.Join(err, l.lead(l.prefix+topic, int32(partition), l.next))
				giveBack := func() error { return l.lead(l.prefix+topic, int32(partition), func(int32) int32 { return from }) }
				l.locked(func() { l.returns[from] = append(l.returns[from], func() { l.moving(giveBack) }) })
			}
		}
		return err
	})
}

func (l *lease) ReturnLeaders(to int32) {
	var returns []func()
	l.locked(func() { returns, l.returns[to] = l.returns[to], nil })
	for _, giveBack := range returns {
		giveBack()
	}
}

func (l *lease) MoveCoordinators() {
	l.moving(func() error {
		for topic, sort := range map[string]realm{offsetsTopic: groupNames, txnTopic: txnNames} {
			found, err := partitions(l.ctx, l.client, topic)
			moved := map[int32]bool{}
			for _, name := range l.prefixed(sort) {
				if err == nil && !moved[partitionFor(name, len(found))] {
					moved[partitionFor(name, len(found))] = true
					err = l.lead(topic, partitionFor(name, len(found)), l.next)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
