package embedded_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness/internal/embedded"
	"github.com/onceover-dev/onceover/harness/internal/stage"
	"github.com/onceover-dev/onceover/properties/history"
)

func (c client) apiVersions() *kmsg.ApiVersionsResponse {
	return ask[*kmsg.ApiVersionsResponse](c, 0, &kmsg.ApiVersionsRequest{Version: 3, ClientSoftwareName: "test", ClientSoftwareVersion: "1"}, nil)
}

func TestNoTelemetryIsOffered(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		offered := map[kmsg.Key]bool{}
		for _, api := range c.apiVersions().ApiKeys {
			offered[kmsg.Key(api.ApiKey)] = true
		}
		if !offered[kmsg.Produce] || offered[kmsg.GetTelemetrySubscriptions] || offered[kmsg.PushTelemetry] {
			c.Errorf("offered: %v", offered)
		}
	})
}

func TestTransactionVersion(t *testing.T) {
	underBothProtocols(t, func(c client) {
		features := c.apiVersions().FinalizedFeatures
		if !slices.ContainsFunc(features, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool {
			return f.Name == "transaction.version" && f.MaxVersionLevel == c.version(1, 2)
		}) {
			c.Errorf("features: %+v", features)
		}
	})
}

func TestMoveLeaders(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		ask[kmsg.Response](c, 0, &kmsg.MetadataRequest{Version: 9, AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new("made")}}}, nil)
		c.produce(wire.NoProducer, "a", nil)
		c.MoveLeaders(0)
		if got := c.Leaders(topic); !slices.Equal(got, []int32{1, 1, 2}) {
			c.Errorf("the leaders are %v", got)
		}
		c.wantValues("a")
		if c.ReturnLeaders(0); !slices.Equal(c.Leaders(topic), []int32{0, 1, 2}) {
			c.Errorf("after their return the leaders are %v", c.Leaders(topic))
		}
		was := c.Leaders("made")[0]
		if c.MoveLeaders(was); c.Leaders("made")[0] == was {
			c.Error("a topic that was created on first use stayed put")
		}
	})
}

func TestMoveCoordinators(t *testing.T) {
	for name, c := range map[string]struct {
		key string
		use func(client)
	}{
		"transaction":           {txnID, func(c client) { c.takeOver() }},
		"classic group":         {group, func(c client) { c.join(c.newMember()) }},
		"KIP-848 group":         {group, func(c client) { c.beat("first", 0) }},
		"group without members": {group, func(c client) { c.commit(0, 1) }},
	} {
		t.Run(name, func(t *testing.T) {
			withCluster(t, stage.Terms{}, func(cluster client) {
				c.use(cluster)
				for range 20 {
					was := cluster.Coordinator(c.key)
					if cluster.MoveCoordinators(); cluster.Coordinator(c.key) == was {
						cluster.Fatal("the coordinator stayed put")
					}
				}
			})
		})
	}
}

func TestCompactLeavesOpenTransactionsAlone(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		c.produce(wire.NoProducer, "a", nil)
		p := c.takeOver()
		c.produce(p, "x", nil)
		c.produce(wire.NoProducer, "b", nil)
		c.Compact()
		c.wantValues("a")
		c.endTxn(p, false, nil)
		c.produce(wire.NoProducer, "c", nil)
		c.Compact()
		c.wantValues("bc") // the newest batch is never cleaned
	})
}

func TestACompactedLogIsStillReadFromItsStart(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		for range 2 {
			for _, value := range []string{"a", "b", "c"} {
				c.produce(wire.NoProducer, value, nil)
			}
			c.Compact()
			c.wantValues("bc")
		}
	})
}

func TestCompactKeepsOldTombstones(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		c.write(wire.NoProducer, history.Record{Key: []byte("gone"), Time: time.Now().AddDate(-1, 0, 0)}, nil)
		c.produce(wire.NoProducer, "a", nil)
		c.Compact()
		if got := c.read(); len(got) != 2 {
			c.Errorf("the log holds %+v, want the tombstone too", got)
		}
	})
}

func TestCompactKeepsTheValueBeneathAnAbortedOne(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		c.produce(wire.NoProducer, "a", nil)
		p := c.takeOver()
		c.produce(p, "x", nil)
		c.endTxn(p, false, nil)
		c.Compact()
		c.wantValues("a")
	})
}

func TestAClosedClusterBlocksNoOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, err := embedded.Start(stage.Terms{Partitions: 1})
		if err != nil {
			t.Fatal(err)
		}
		if err := cluster.CreateTopic(topic, 1, nil); err != nil {
			t.Fatal(err)
		}
		cluster.Close()
		cluster.MoveLeaders(0)
		cluster.MoveCoordinators()
		cluster.Compact()
		if _, err := cluster.Dial(0); err == nil {
			t.Error("a broker still answers")
		}
	})
}

func TestALeaderMoveIsNoTruncation(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		c.produce(wire.NoProducer, "a", nil)
		c.MoveLeaders(0)
		const beforeTheMove = 1
		reply := ask[*kmsg.OffsetForLeaderEpochResponse](c, 1, &kmsg.OffsetForLeaderEpochRequest{Version: 3, ReplicaID: -1, Topics: []kmsg.OffsetForLeaderEpochRequestTopic{{
			Topic: topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{{CurrentLeaderEpoch: -1, LeaderEpoch: beforeTheMove}},
		}}}, nil)
		if got := reply.Topics[0].Partitions[0]; got.LeaderEpoch != beforeTheMove || got.EndOffset != 1 {
			c.Errorf("epoch %d ends at %d", got.LeaderEpoch, got.EndOffset)
		}
	})
}

func TestOldMetadataCreatesTopics(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		ask[kmsg.Response](c, 0, &kmsg.MetadataRequest{Version: 1, Topics: []kmsg.MetadataRequestTopic{{Topic: new("made")}}}, nil)
		if got := len(c.Leaders("made")); got != 1 {
			c.Errorf("the topic has %d partitions", got)
		}
	})
}

func TestAnUnknownAPIEndsOnlyItsConnection(t *testing.T) {
	withCluster(t, stage.Terms{}, func(c client) {
		request, _ := wire.ReadRequest(strings.NewReader("\x00\x00\x00\x0a\x7f\x00\x00\x00\x00\x00\x00\x01\xff\xff"))
		conn, _ := c.Dial(0)
		defer conn.Close()
		if _, err := conn.RoundTrip(request); err == nil {
			c.Error("it was answered")
		}
		c.produce(wire.NoProducer, "a", nil)
	})
}
