package wire

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Refuse builds the reply of a broker that fails a whole request with an
// error code. It is nil for an API that nothing here refuses.
func Refuse(request kmsg.Request, code int16) kmsg.Response {
	switch reply := request.ResponseKind().(type) {
	case *kmsg.ProduceResponse:
		for _, topic := range request.(*kmsg.ProduceRequest).Topics {
			refused := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				answer := kmsg.NewProduceResponseTopicPartition()
				answer.Partition, answer.ErrorCode, answer.BaseOffset = partition.Partition, code, -1
				refused.Partitions = append(refused.Partitions, answer)
			}
			reply.Topics = append(reply.Topics, refused)
		}
		return reply
	case *kmsg.OffsetCommitResponse:
		for _, topic := range request.(*kmsg.OffsetCommitRequest).Topics {
			refused := kmsg.OffsetCommitResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				refused.Partitions = append(refused.Partitions, kmsg.OffsetCommitResponseTopicPartition{Partition: partition.Partition, ErrorCode: code})
			}
			reply.Topics = append(reply.Topics, refused)
		}
		return reply
	case *kmsg.TxnOffsetCommitResponse:
		if reply.Version < 2 && code == kerr.CoordinatorLoadInProgress.Code {
			code = kerr.CoordinatorNotAvailable.Code // clients of those versions may die of the other (KAFKA-7296)
		}
		for _, topic := range request.(*kmsg.TxnOffsetCommitRequest).Topics {
			refused := kmsg.TxnOffsetCommitResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, partition := range topic.Partitions {
				refused.Partitions = append(refused.Partitions, kmsg.TxnOffsetCommitResponseTopicPartition{Partition: partition.Partition, ErrorCode: code})
			}
			reply.Topics = append(reply.Topics, refused)
		}
		return reply
	case *kmsg.InitProducerIDResponse:
		reply.ErrorCode, reply.ProducerEpoch = code, -1
		return reply
	case *kmsg.AddPartitionsToTxnResponse:
		reply.ErrorCode = code // which is all that the batched versions need
		for _, topic := range request.(*kmsg.AddPartitionsToTxnRequest).Topics {
			refused := kmsg.AddPartitionsToTxnResponseTopic{Topic: topic.Topic}
			for _, partition := range topic.Partitions {
				refused.Partitions = append(refused.Partitions, kmsg.AddPartitionsToTxnResponseTopicPartition{Partition: partition, ErrorCode: code})
			}
			reply.Topics = append(reply.Topics, refused)
		}
		return reply
	case *kmsg.ListOffsetsResponse:
		for _, topic := range request.(*kmsg.ListOffsetsRequest).Topics {
			refused := kmsg.ListOffsetsResponseTopic{Topic: topic.Topic}
			for _, partition := range topic.Partitions {
				answer := kmsg.NewListOffsetsResponseTopicPartition()
				answer.Partition, answer.ErrorCode = partition.Partition, code
				refused.Partitions = append(refused.Partitions, answer)
			}
			reply.Topics = append(reply.Topics, refused)
		}
		return reply
	case *kmsg.OffsetFetchResponse:
		reply.ErrorCode = code
		if reply.Version < 2 {
			// These versions have a code only for each partition.
			for _, topic := range request.(*kmsg.OffsetFetchRequest).Topics {
				refused := kmsg.OffsetFetchResponseTopic{Topic: topic.Topic}
				for _, partition := range topic.Partitions {
					refused.Partitions = append(refused.Partitions, kmsg.OffsetFetchResponseTopicPartition{Partition: partition, Offset: -1, Metadata: new(""), ErrorCode: code})
				}
				reply.Topics = append(reply.Topics, refused)
			}
		}
		for _, group := range request.(*kmsg.OffsetFetchRequest).Groups {
			reply.Groups = append(reply.Groups, kmsg.OffsetFetchResponseGroup{Group: group.Group, ErrorCode: code})
		}
		return reply
	case *kmsg.FindCoordinatorResponse:
		reply.ErrorCode, reply.NodeID, reply.Port = code, -1, -1
		for _, key := range request.(*kmsg.FindCoordinatorRequest).CoordinatorKeys {
			reply.Coordinators = append(reply.Coordinators, kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: -1, Port: -1, ErrorCode: code})
		}
		return reply
	default:
		if field := topLevelCode(reply); field != nil {
			*field = code
			return reply
		}
		return nil
	}
}

// topLevelCode points at the error code of a reply that has only one.
func topLevelCode(reply kmsg.Response) *int16 {
	switch reply := reply.(type) {
	case *kmsg.EndTxnResponse:
		return &reply.ErrorCode
	case *kmsg.InitProducerIDResponse:
		return &reply.ErrorCode
	case *kmsg.AddOffsetsToTxnResponse:
		return &reply.ErrorCode
	case *kmsg.JoinGroupResponse:
		return &reply.ErrorCode
	case *kmsg.SyncGroupResponse:
		return &reply.ErrorCode
	case *kmsg.HeartbeatResponse:
		return &reply.ErrorCode
	case *kmsg.ConsumerGroupHeartbeatResponse:
		return &reply.ErrorCode
	case *kmsg.LeaveGroupResponse:
		return &reply.ErrorCode
	}
	return nil
}
