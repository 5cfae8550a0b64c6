package shared

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness/internal/stage"
	"github.com/onceover-dev/onceover/properties/history"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A tenancy is a lease on a broker that can be made to misbehave, and that has the topic "theirs".
type tenancy struct {
	*lease
	fake *kfake.Cluster
	conn wire.Conn
}

// newTenancy also checks that the broker is left as it was.
func newTenancy(t *testing.T) tenancy {
	fake := must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "theirs")))
	cluster := New("fake", func(context.Context) (Site, error) { return Site{Seeds: fake.ListenAddrs()}, nil })
	must(0, cluster.Start(t.Context()))
	l := must(cluster.Lease(t.Context(), stage.Terms{Partitions: 1})).(*lease)
	t.Cleanup(func() {
		defer fake.Close()
		l.Close()
		left := must(new(kmsg.MetadataRequest).RequestWith(context.Background(), cluster.client.SeedBrokers()[0])).Topics
		if err := cluster.Close(); err != nil || len(left) != 1 || *left[0].Topic != "theirs" || fake.PartitionInfos("theirs")[0].HighWatermark != 0 {
			t.Errorf("the broker is left with %+v: %v", left, err)
		}
	})
	return tenancy{l, fake, must(l.Dial(0))}
}

func (y tenancy) writeByID(id [16]byte) error {
	batch := wire.EncodeBatch(make([]history.Record, 1), wire.NoProducer, 0)
	return kerr.ErrorForCode(wire.ErrorCode(must(wire.Call[kmsg.Response](y.conn, &kmsg.ProduceRequest{
		Version: 13, Acks: -1, Topics: []kmsg.ProduceRequestTopic{{TopicID: id, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch}}}},
	}))))
}

func TestATopicsIDReachesOnlyTheLease(t *testing.T) {
	y := newTenancy(t)
	own := must(wire.Call[*kmsg.MetadataResponse](y.conn, &kmsg.MetadataRequest{Version: 12, AllowAutoTopicCreation: true, Topics: []kmsg.MetadataRequestTopic{{Topic: new("in")}}}))
	if err := y.writeByID(own.Topics[0].TopicID); err != nil {
		t.Errorf("a write to its own topic: %v", err)
	}
	theirs := y.fake.TopicInfo("theirs").TopicID
	if err := y.writeByID(theirs); !errors.Is(err, kerr.UnknownTopicID) {
		t.Errorf("a write to another's topic: %v", err)
	}
	deleted := must(wire.Call[*kmsg.DeleteTopicsResponse](y.conn, &kmsg.DeleteTopicsRequest{Version: 6, Topics: []kmsg.DeleteTopicsRequestTopic{{TopicID: theirs}}}))
	if len(deleted.Topics) != 1 || deleted.Topics[0].ErrorCode != kerr.UnknownTopicID.Code || deleted.Topics[0].TopicID != theirs {
		t.Errorf("deleting another's topic: %+v", deleted)
	}
}

func TestABrokerThatIsBehindHidesNoTopic(t *testing.T) {
	y := newTenancy(t)
	must(0, y.CreateTopic("out", 2, nil))
	y.fake.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		asked, reply := request.(*kmsg.MetadataRequest).Topics, request.ResponseKind().(*kmsg.MetadataResponse)
		if len(asked) == 1 {
			reply.Topics = []kmsg.MetadataResponseTopic{{Topic: asked[0].Topic, ErrorCode: kerr.UnknownTopicOrPartition.Code}}
		}
		return reply, nil, len(asked) == 1
	})
	if leaders := y.Leaders("out"); !slices.Equal(leaders, []int32{0, 0}) || len(y.Leaders("absent")) > 0 || y.Err() != nil {
		t.Errorf("got %v, %v", leaders, y.Err())
	}
}

func TestSettlingOutwaitsANewLeader(t *testing.T) {
	y := newTenancy(t)
	must(0, y.CreateTopic("out", 1, nil))
	behind := make(chan bool, 3)
	y.fake.ControlKey(int16(kmsg.ListOffsets), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if y.fake.KeepControl(); request.(*kmsg.ListOffsetsRequest).ReplicaID != consumer || len(behind) == cap(behind) {
			return nil, nil, false
		}
		behind <- true
		return wire.Refuse(request, kerr.OffsetNotAvailable.Code), nil, true
	})
	if y.Settle(); len(behind) < cap(behind) || y.Err() != nil {
		t.Errorf("it settled after %d looks: %v", len(behind), y.Err())
	}
}

func TestATopicWhoseCreationTimedOutIsUsedAndRemoved(t *testing.T) {
	y := newTenancy(t)
	must(0, y.fake.CreateTopic(y.prefix+"in", 1, nil))
	y.fake.ControlKey(int16(kmsg.CreateTopics), func(request kmsg.Request) (kmsg.Response, error, bool) {
		reply := request.ResponseKind().(*kmsg.CreateTopicsResponse)
		reply.Topics = []kmsg.CreateTopicsResponseTopic{{Topic: y.prefix + "in", ErrorCode: kerr.RequestTimedOut.Code}}
		return reply, nil, true
	})
	if err := y.CreateTopic("in", 1, nil); err != nil {
		t.Error(err)
	}
}

func TestATopicThatWasThereIsLeftAlone(t *testing.T) {
	y := newTenancy(t)
	y.prefix = "the"
	if err := y.CreateTopic("irs", 1, nil); err == nil || !strings.Contains(err.Error(), "exists already") {
		t.Errorf("got %v", err)
	}
}

func TestADenialIsTheClustersTrouble(t *testing.T) {
	y := newTenancy(t)
	y.fake.ControlKey(int16(kmsg.InitProducerID), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return wire.Refuse(request, kerr.TransactionalIDAuthorizationFailed.Code), nil, true
	})
	must(wire.Call[kmsg.Response](y.conn, &kmsg.InitProducerIDRequest{TransactionalID: new("t")}))
	if err := y.Err(); err == nil || !strings.Contains(err.Error(), `transactional IDs that begin with "onceover"`) {
		t.Errorf("got %v", err)
	}
}

func TestANewerClientIsToldToAskAgain(t *testing.T) {
	frame := wire.NewRequest(new(kmsg.ApiVersionsRequest)).Frame
	binary.BigEndian.PutUint16(frame[6:], 99)
	// With no socket, the question cannot have gone to a broker.
	reply := must(new(conn).RoundTrip(must(wire.ReadRequest(bytes.NewReader(frame))))).Msg().(*kmsg.ApiVersionsResponse)
	if reply.Version != 0 || reply.ErrorCode != kerr.UnsupportedVersion.Code || reply.ApiKeys[0].MaxVersion != kmsg.ApiVersions.Request().MaxVersion() {
		t.Errorf("got %+v", reply)
	}
}
