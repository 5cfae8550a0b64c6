package embedded

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// A conn answers as Kafka would where kfake does not.
type conn struct {
	wire.Conn
	cluster *Cluster
}

func (c *conn) RoundTrip(request *wire.Request) (*wire.Response, error) {
	switch msg := request.Msg.(type) {
	case *kmsg.JoinGroupRequest:
		return c.join(request, msg)
	case *kmsg.SyncGroupRequest:
		defer c.cluster.keepAlive(msg.Group, msg.MemberID, msg.InstanceID)()
	case *kmsg.ConsumerGroupHeartbeatRequest:
		c.cluster.watchStaticMember(msg)
	case *kmsg.InitProducerIDRequest:
		return c.initProducer(request, msg)
	case *kmsg.EndTxnRequest:
		return c.endTxn(request, msg)
	case *kmsg.ProduceRequest:
		if refusal := c.cluster.refuseStaleWrite(msg); refusal != nil {
			return request.Answer(refusal), nil
		}
	case *kmsg.TxnOffsetCommitRequest:
		return c.stageOffsets(request, msg)
	case *kmsg.OffsetCommitRequest:
		return c.commitOffsets(request, msg)
	case *kmsg.OffsetFetchRequest:
		return c.fetchOffsets(request, msg)
	case *kmsg.MetadataRequest:
		for _, topic := range msg.Topics {
			if topic.Topic != nil {
				c.cluster.noteTopic(*topic.Topic)
			}
		}
	}
	return c.Conn.RoundTrip(request)
}

// succeeded reports whether a round trip brought a readable reply with no error.
func succeeded(response *wire.Response, err error) bool {
	return err == nil && response.Msg() != nil && wire.ErrorCode(response.Msg()) == 0
}
