package embedded

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

const (
	keepAliveInterval = 2 * time.Second // a third of the shortest session allowed
	serverSideSession = 45 * time.Second
	leaveEpoch        = -1
	staticLeaveEpoch  = -2
)

type keepAlive struct{ timer *time.Timer }

func (c *Cluster) noteGroup(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.groups[name] = true
}

func (c *conn) join(request *wire.Request, msg *kmsg.JoinGroupRequest) (*wire.Response, error) {
	defer c.cluster.keepAlive(msg.Group, msg.MemberID, msg.InstanceID)()
	response, err := c.Conn.RoundTrip(request)
	if succeeded(response, err) {
		c.cluster.mu.Lock()
		defer c.cluster.mu.Unlock()
		c.cluster.generations[msg.Group] = max(c.cluster.generations[msg.Group], response.Msg().(*kmsg.JoinGroupResponse).Generation)
	}
	return response, err
}

// keepAlive sends heartbeats for a member that waits in JoinGroup or SyncGroup.
// Kafka does not expire such a member; kfake does, and never answers it.
func (c *Cluster) keepAlive(group, member string, instanceID *string) (stop func()) {
	if member == "" {
		return func() {}
	}
	alive := new(keepAlive)
	beat := func() {
		c.mu.Lock()
		current, generation := c.waiting[member] == alive, c.generations[group]
		c.mu.Unlock()
		if !current {
			return
		}
		heartbeat := &kmsg.HeartbeatRequest{Version: 3, Group: group, Generation: generation, MemberID: member, InstanceID: instanceID}
		if _, err := call[*kmsg.HeartbeatResponse](c, c.Coordinator(group), heartbeat); err == nil {
			alive.timer.Reset(keepAliveInterval)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A repeated request takes the place of the first, which kfake never answers.
	c.waiting[member] = alive
	alive.timer = time.AfterFunc(keepAliveInterval, beat)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		alive.timer.Stop()
		if c.waiting[member] == alive {
			delete(c.waiting, member)
		}
	}
}

// watchStaticMember expires a static KIP-848 member that left and did not
// return within its session. kfake would keep its partitions for ever.
func (c *Cluster) watchStaticMember(heartbeat *kmsg.ConsumerGroupHeartbeatRequest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if heartbeat.MemberEpoch != staticLeaveEpoch {
		delete(c.departed, heartbeat.MemberID)
		return
	}
	c.departed[heartbeat.MemberID] = heartbeat
	time.AfterFunc(serverSideSession, func() {
		c.mu.Lock()
		departed := c.departed[heartbeat.MemberID] == heartbeat // and has not come and gone since
		c.mu.Unlock()
		if departed {
			leave := *heartbeat
			leave.MemberEpoch = leaveEpoch
			// This fails, harmlessly, once a successor has taken the member's place.
			_, _ = call[*kmsg.ConsumerGroupHeartbeatResponse](c, c.Coordinator(leave.Group), &leave)
		}
	})
}
