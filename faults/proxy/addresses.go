package proxy

import (
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
)

// Advertise gives the instance addresses of its own for the brokers, by ID.
// Without it, a client on real sockets would leave the proxy after bootstrap.
// It must be called before the instance connects.
func (l *Link) Advertise(addrs []*net.TCPAddr) { l.advertised = addrs }

// readdress returns the reply with our addresses in the place of the brokers'.
func (l *Link) readdress(x *Exchange) *wire.Response {
	if l.advertised == nil {
		return x.Response
	}
	changed := false
	move := func(broker int32, host *string, port *int32) {
		if broker >= 0 && int(broker) < len(l.advertised) && *host != "" {
			*host, *port, changed = l.advertised[broker].IP.String(), int32(l.advertised[broker].Port), true
		}
	}
	switch reply := x.Response.Msg().(type) {
	case *kmsg.MetadataResponse:
		for i, broker := range reply.Brokers {
			move(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.DescribeClusterResponse:
		for i, broker := range reply.Brokers {
			move(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.ProduceResponse:
		for i, broker := range reply.Brokers {
			move(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.FetchResponse:
		for i, broker := range reply.Brokers {
			move(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		move(reply.NodeID, &reply.Host, &reply.Port)
		for i, broker := range reply.Coordinators {
			move(broker.NodeID, &reply.Coordinators[i].Host, &reply.Coordinators[i].Port)
		}
	}
	if !changed {
		return x.Response
	}
	return x.Request.Answer(x.Response.Msg())
}
