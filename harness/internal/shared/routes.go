package shared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
)

// staleness is how long a broker may be behind on which topics there are.
const staleness = 30 * time.Second

// A route is a name whose brokers are looked up.
type route struct {
	sort realm
	name string
}

func (l *lease) remembered(r route, lookUp func() []int32) (brokers []int32) {
	if l.locked(func() { brokers = l.routes[r] }); brokers != nil {
		return brokers
	}
	brokers = lookUp()
	l.locked(func() {
		if l.routes != nil && !slices.Contains(brokers, -1) {
			l.routes[r] = brokers
		}
	})
	return brokers
}

func (l *lease) forgetRoutes() { l.locked(func() { clear(l.routes) }) }

// Leaders is empty only for a topic that does not exist, or else a reader would take silence for loss.
func (l *lease) Leaders(topic string) []int32 {
	return l.remembered(route{topicNames, topic}, func() []int32 { return l.leaders(topic) })
}

func (l *lease) leaders(topic string) (leaders []int32) {
	began := time.Now()
	l.fail(l.await(l.ctx, "the leaders of "+topic, func(ctx context.Context) error {
		found, err := partitions(ctx, l.client, l.prefix+topic)
		for _, partition := range found {
			leaders = append(leaders, l.index(partition.Leader))
		}
		var standing bool
		l.locked(func() { standing = l.standing[topic] })
		switch unknown := errors.Is(err, kerr.UnknownTopicOrPartition); {
		case len(leaders) > 0 || unknown && !standing:
			return nil
		case unknown && time.Since(began) > staleness:
			return final{fmt.Errorf("something else has deleted %s: %w", l.prefix+topic, err)}
		}
		return l.suspect(cmp.Or(err, errNotYet))
	}))
	return leaders
}

// suspect makes a broken connection final, unless a fault explains it.
func (l *lease) suspect(err error) error {
	if unreachable(err) && l.site.Machines == nil {
		return final{err}
	}
	return err
}

func (l *lease) Coordinator(group string) int32 {
	return l.remembered(route{groupNames, group}, func() []int32 { return []int32{l.coordinator(l.admin.FindGroupCoordinators, group)} })[0]
}

func (l *lease) TxnCoordinator(id string) int32 {
	return l.remembered(route{txnNames, id}, func() []int32 { return []int32{l.coordinator(l.admin.FindTxnCoordinators, id)} })[0]
}

func (l *lease) coordinator(find func(context.Context, ...string) kadm.FindCoordinatorResponses, key string) int32 {
	found, ok := find(l.ctx, l.prefix+key)[l.prefix+key]
	if refusal, refused := errors.AsType[*kerr.Error](found.Err); refused && !refusal.Retriable {
		l.fail(fmt.Errorf("finding the coordinator of %s: %w", l.prefix+key, refusal))
	} else if _, hopeless := errors.AsType[final](l.suspect(found.Err)); hopeless {
		l.fail(found.Err)
	}
	if !ok || found.Err != nil {
		return -1
	}
	return l.index(found.NodeID)
}

func (l *lease) TxnPartition(id string) int32 {
	found, _ := partitions(l.ctx, l.client, txnTopic) // a user need not be allowed to see it
	if len(found) == 0 {
		return -1
	}
	return partitionFor(l.prefix+id, len(found))
}
