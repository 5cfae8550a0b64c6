package embedded_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness/internal/stage"
)

const session = 6 * time.Second

func joinRequest(member string) *kmsg.JoinGroupRequest {
	return &kmsg.JoinGroupRequest{
		Version: 5, Group: group, MemberID: member, SessionTimeoutMillis: int32(session.Milliseconds()), RebalanceTimeoutMillis: 300_000,
		ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range"}},
	}
}

func syncRequest(member string, generation int32) *kmsg.SyncGroupRequest {
	return &kmsg.SyncGroupRequest{Version: 3, Group: group, MemberID: member, Generation: generation}
}

func (c client) newMember() string {
	return ask[*kmsg.JoinGroupResponse](c, c.Coordinator(group), joinRequest(""), kerr.MemberIDRequired).MemberID
}

func (c client) join(member string) *kmsg.JoinGroupResponse {
	c.Helper()
	return ask[*kmsg.JoinGroupResponse](c, c.Coordinator(group), joinRequest(member), nil)
}

// begin sends a request that has to wait, and returns what collects its success.
func (c client) begin(request kmsg.Request) (collect func()) {
	done := make(chan kmsg.Response, 1)
	go func() {
		reply, _ := send[kmsg.Response](c, c.Coordinator(group), request)
		done <- reply
	}()
	synctest.Wait()
	return func() {
		c.Helper()
		synctest.Wait()
		if len(done) == 0 {
			c.Fatalf("%T was never answered", request)
		}
		if reply := <-done; reply == nil || wire.ErrorCode(reply) != 0 {
			c.Fatalf("%T was answered with %+v", request, reply)
		}
	}
}

// dawdle keeps a member alive for several sessions.
func (c client) dawdle(member string, generation int32) {
	for range 30 {
		time.Sleep(session / 6)
		heartbeat := &kmsg.HeartbeatRequest{Group: group, MemberID: member, Generation: generation}
		if _, err := send[kmsg.Response](c, c.Coordinator(group), heartbeat); err != nil {
			c.Fatal(err)
		}
	}
}

func TestWaitingMembersDoNotExpire(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		sync := func(member string, generation int32) {
			ask[kmsg.Response](c, c.Coordinator(group), syncRequest(member, generation), nil)
		}
		leader, follower := c.newMember(), c.newMember()
		sync(leader, c.join(leader).Generation)
		joined := c.begin(joinRequest(follower))
		generation := c.join(leader).Generation
		joined()

		synced := c.begin(syncRequest(follower, generation))
		c.dawdle(leader, generation)
		sync(leader, generation)
		synced()

		changed := joinRequest(follower)
		changed.Protocols[0].Metadata = []byte("changed")
		joined = c.begin(changed)
		c.dawdle(leader, generation)
		reply := c.join(leader)
		joined()
		if len(reply.Members) != 2 {
			c.Fatalf("%d members are left, want both", len(reply.Members))
		}

		// Once it waits no more, a silent member does expire.
		sync(leader, reply.Generation)
		sync(follower, reply.Generation)
		c.dawdle(leader, reply.Generation)
		ask[kmsg.Response](c, c.Coordinator(group), &kmsg.HeartbeatRequest{Group: group, MemberID: follower, Generation: reply.Generation}, kerr.UnknownMemberID)
	})
}

// beat sends a KIP-848 heartbeat for a static member.
func (c client) beat(member string, epoch int32) *kmsg.ConsumerGroupHeartbeatResponse {
	c.Helper()
	return c.beatAs("static", member, epoch)
}

func (c client) beatAs(instance, member string, epoch int32) *kmsg.ConsumerGroupHeartbeatResponse {
	c.Helper()
	request := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: group, MemberID: member, InstanceID: &instance, MemberEpoch: epoch, RebalanceTimeoutMillis: -1}
	if epoch == 0 {
		request.RebalanceTimeoutMillis, request.SubscribedTopicNames, request.Topics = 300_000, []string{topic}, []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	}
	return ask[*kmsg.ConsumerGroupHeartbeatResponse](c, c.Coordinator(group), request, nil)
}

func (c client) wantMembersAfter(wait time.Duration, want int) {
	c.Helper()
	time.Sleep(wait)
	reply := ask[*kmsg.ConsumerGroupDescribeResponse](c, c.Coordinator(group), &kmsg.ConsumerGroupDescribeRequest{Groups: []string{group}}, nil)
	if got := len(reply.Groups[0].Members); got != want {
		c.Errorf("the group has %d members, want %d", got, want)
	}
}

func TestAStaticMemberThatLeftExpires(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		c.beat("first", 0)
		c.beat("first", -2)
		c.wantMembersAfter(44*time.Second, 1)
		c.wantMembersAfter(2*time.Second, 0)
	})
}

func TestAStaticMemberThatReturnedGetsAWholeSession(t *testing.T) {
	for _, successor := range []string{"first", "second"} {
		withCluster(t, stage.Terms{}, func(c client) {
			c.beat("first", 0)
			c.beat("first", -2)
			time.Sleep(30 * time.Second)
			c.beat(successor, 0)
			c.beat(successor, -2)
			c.wantMembersAfter(44*time.Second, 1)
			c.wantMembersAfter(2*time.Second, 0)
		})
	}
}

func TestAStaticMemberGetsWhatWasFreedWhileItWasAway(t *testing.T) {
	for _, successor := range []string{"first", "second"} {
		withCluster(t, stage.Terms{}, func(c client) {
			c.beatAs("other", "other", 0)
			c.beat("first", 0)
			c.beat("first", -2)
			c.beatAs("other", "other", -1)
			c.beat(successor, 0)
			members := ask[*kmsg.ConsumerGroupDescribeResponse](c, c.Coordinator(group), &kmsg.ConsumerGroupDescribeRequest{Groups: []string{group}}, nil).Groups[0].Members
			if len(members) != 1 || len(members[0].TargetAssignment.TopicPartitions[0].Partitions) != 3 {
				c.Errorf("the members are %+v", members)
			}
		})
	}
}

func TestBriskHeartbeats(t *testing.T) {
	withCluster(t, stage.Terms{BriskHeartbeats: true}, func(c client) {
		if got := c.beat("first", 0).HeartbeatIntervalMillis; got != 200 {
			c.Errorf("the interval is %d ms", got)
		}
	})
}
