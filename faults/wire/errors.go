package wire

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrorCode returns the first error code in a reply, or 0.
func ErrorCode(reply kmsg.Response) (code int16) {
	switch reply := reply.(type) {
	case *kmsg.ProduceResponse:
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
	case *kmsg.FetchResponse:
		code = reply.ErrorCode
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
	case *kmsg.OffsetCommitResponse:
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
	case *kmsg.TxnOffsetCommitResponse:
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
	case *kmsg.LeaveGroupResponse:
		code = reply.ErrorCode
		for _, member := range reply.Members {
			code = cmp.Or(code, member.ErrorCode)
		}
	case *kmsg.DeleteRecordsResponse:
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
	case *kmsg.AddPartitionsToTxnResponse:
		code = reply.ErrorCode
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
	case *kmsg.ListOffsetsResponse:
		for _, topic := range reply.Topics {
			for _, partition := range topic.Partitions {
				code = cmp.Or(code, partition.ErrorCode)
			}
		}
	case *kmsg.OffsetFetchResponse:
		code = reply.ErrorCode
		for _, group := range reply.Groups {
			code = cmp.Or(code, group.ErrorCode)
		}
		for _, offset := range FetchedOffsets(reply) {
			code = cmp.Or(code, *offset.ErrorCode)
		}
	case *kmsg.FindCoordinatorResponse:
		code = reply.ErrorCode
		for _, coordinator := range reply.Coordinators {
			code = cmp.Or(code, coordinator.ErrorCode)
		}
	default:
		if field := topLevelCode(reply); field != nil {
			code = *field
		}
	}
	return code
}
