package embedded

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

const keepAliveInterval = 2 * time.Second // a third of the shortest session allowed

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
