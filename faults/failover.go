package faults

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/properties/history"
)

// failover has the leader acknowledge a write made with acks=0 or acks=1, and
// die before any follower has it.
var failover = kind{
	name:     "failover",
	steps:    []history.Class{history.Produce},
	phases:   before,
	variants: func(plain Fault, step *history.Step, _ Traits) []Fault { return only(step.WeakAcks, plain) },
	fire: func(f *firing) {
		switch write := f.x.Request.Msg.(*kmsg.ProduceRequest); write.Acks {
		case 0:
			f.x.Answer(nil)
		case 1:
			reply := wire.Refuse(write, 0).(*kmsg.ProduceResponse)
			for _, topic := range reply.Topics {
				for i := range topic.Partitions {
					topic.Partitions[i].BaseOffset = 0
				}
			}
			f.x.Answer(reply)
		default:
			f.misfire()
			return
		}
		f.x.Amend(func(step *history.Step) { step.Fate = history.Vanished })
		f.Cluster.MoveLeaders(f.x.Broker)
	},
}
