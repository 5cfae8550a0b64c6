package embedded

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

const (
	serverSideSession = 45 * time.Second
	joinEpoch         = 0
	leaveEpoch        = -1
	staticLeaveEpoch  = -2
)

// heartbeat makes up for what kfake does with a static KIP-848 member that has left.
func (c *conn) heartbeat(request *wire.Request, msg *kmsg.ConsumerGroupHeartbeatRequest) (*wire.Response, error) {
	response, err := c.Conn.RoundTrip(request)
	switch {
	case msg.InstanceID == nil || !succeeded(response, err):
	case msg.MemberEpoch == staticLeaveEpoch:
		c.cluster.expireUnlessBack(msg)
	case msg.MemberEpoch == joinEpoch && c.cluster.welcomeBack(staticID{msg.Group, *msg.InstanceID}):
		c.cluster.reassign(msg)
	}
	return response, err
}

type staticID struct{ group, instance string }

// expireUnlessBack ends the session of a member that has left. kfake would keep its partitions for ever.
func (c *Cluster) expireUnlessBack(left *kmsg.ConsumerGroupHeartbeatRequest) {
	id := staticID{left.Group, *left.InstanceID}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.departed[id] = left
	time.AfterFunc(serverSideSession, func() {
		c.mu.Lock()
		departed := c.departed[id] == left // and has not come and gone since
		c.mu.Unlock()
		if departed {
			c.beat(*left, leaveEpoch)
		}
	})
}

func (c *Cluster) welcomeBack(id staticID) (wasAway bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	wasAway = c.departed[id] != nil
	delete(c.departed, id)
	return wasAway
}

// reassign has a member with no topics come and go. Kafka counts a member that is
// away when it shares out partitions. kfake does not, and would leave them with nobody.
func (c *Cluster) reassign(join *kmsg.ConsumerGroupHeartbeatRequest) {
	passer := *join
	passer.MemberID, passer.InstanceID = "onceover-"+*join.InstanceID, nil
	passer.SubscribedTopicNames, passer.SubscribedTopicRegex = []string{}, nil
	c.beat(passer, joinEpoch)
	c.beat(passer, leaveEpoch)
}

// beat fails only for a member that has gone already.
func (c *Cluster) beat(heartbeat kmsg.ConsumerGroupHeartbeatRequest, epoch int32) {
	heartbeat.MemberEpoch = epoch
	_, _ = call[*kmsg.ConsumerGroupHeartbeatResponse](c, c.Coordinator(heartbeat.Group), &heartbeat)
}
