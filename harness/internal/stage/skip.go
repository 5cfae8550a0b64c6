package stage

import (
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// expire does at once what the timeouts of a dead instance would. A static
// membership is left for the successor to take over, unless static is set.
func (c *crew) expire(link *proxy.Link, static bool) {
	link.OnOrphan(c.run.admin.endSession)
	members, txns := link.Holdings()
	for _, txn := range txns {
		if txn.Open {
			c.run.admin.abort(txn)
		}
	}
	for _, member := range members {
		// Under KIP-848 a successor is refused while the dead member lasts.
		if static || member.InstanceID == "" || member.ServerSide {
			c.run.admin.endSession(member)
		}
	}
}

// expireBehind expires a dead instance once its successor has come to join, so
// that the restart comes before the expiry, as it does without skipping.
func (c *crew) expireBehind(link *proxy.Link, joins int, vacant bool) {
	const interval = 10 * time.Millisecond
	members, _ := link.Holdings()
	if !vacant && len(members) > 0 {
		for end := time.Now().Add(c.run.pace.attention); c.run.proxy.Count(history.Join) == joins && time.Now().Before(end) && c.run.ctx.Err() == nil; {
			c.run.sleep(interval)
		}
		c.run.sleep(interval)
	}
	if c.run.ctx.Err() == nil {
		c.expire(link, vacant)
	}
}
