package wire

import "github.com/twmb/franz-go/pkg/kmsg"

// Readdress calls move for each broker address in a reply, and reports whether there were any.
func Readdress(reply kmsg.Response, move func(node int32, host *string, port *int32)) (found bool) {
	visit := func(node int32, host *string, port *int32) {
		if node >= 0 && *host != "" {
			move(node, host, port)
			found = true
		}
	}
	switch reply := reply.(type) {
	case *kmsg.MetadataResponse:
		for i, broker := range reply.Brokers {
			visit(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.DescribeClusterResponse:
		for i, broker := range reply.Brokers {
			visit(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.ProduceResponse:
		for i, broker := range reply.Brokers {
			visit(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.FetchResponse:
		for i, broker := range reply.Brokers {
			visit(broker.NodeID, &reply.Brokers[i].Host, &reply.Brokers[i].Port)
		}
	case *kmsg.ShareFetchResponse:
		for i, broker := range reply.NodeEndpoints {
			visit(broker.NodeID, &reply.NodeEndpoints[i].Host, &reply.NodeEndpoints[i].Port)
		}
	case *kmsg.ShareAcknowledgeResponse:
		for i, broker := range reply.NodeEndpoints {
			visit(broker.NodeID, &reply.NodeEndpoints[i].Host, &reply.NodeEndpoints[i].Port)
		}
	case *kmsg.FindCoordinatorResponse:
		visit(reply.NodeID, &reply.Host, &reply.Port)
		for i, broker := range reply.Coordinators {
			visit(broker.NodeID, &reply.Coordinators[i].Host, &reply.Coordinators[i].Port)
		}
	}
	return found
}
