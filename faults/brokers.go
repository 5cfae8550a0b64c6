package faults

import (
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// A Blow is what can be done to a broker's process.
type Blow int

// The blows.
const (
	Kill Blow = iota
	Pause
	Shutdown
)

// Brokers is what faults need of real brokers. They go by index, and -1 is none.
type Brokers interface {
	Count() int32
	Leaders(topic string) []int32
	Coordinator(group string) int32
	TxnCoordinator(id string) int32
	// Strike does nothing, and returns nil, while another broker is down.
	// restore returns once the broker's replicas have caught up.
	Strike(broker int32, blow Blow) (restore func())
}

const (
	leader           = "leader"
	groupCoordinator = "group-coordinator"
	txnCoordinator   = "txn-coordinator"
	// pastBrokerSession outlasts a broker's session on a local cluster, so that others take over.
	pastBrokerSession = 8 * time.Second
)

func roles(Fault) []string { return []string{"", leader, groupCoordinator, txnCoordinator} }

// brokerKill kills the broker that the step is at, or the one in a role. It starts
// again at once, or after the duration. Each takes seconds, so few are swept.
var brokerKill = kind{
	name: "broker-kill", steps: everyStep, phases: eitherSide, duration: optional, details: roles, needs: Processes,
	variants: func(plain Fault, step *history.Step, _ Traits) []Fault {
		if plain.When == proxy.During {
			return only(step.Is(history.Produce, history.OffsetCommit, history.EndTxn), plain)
		}
		return only(step.Is(history.Produce) && step.Transactional, plain.with(txnCoordinator), plain.with(groupCoordinator))
	},
	fire: func(f *firing) {
		if broker := f.target(); f.strike(broker, Kill) && broker == f.x.Broker && f.x.Request != nil {
			f.x.Drop()
		}
	},
}

// brokerPause freezes a broker. It wakes to the requests that waited for it, still taking itself for their leader.
var brokerPause = kind{
	name: "broker-pause", steps: everyStep, phases: eitherSide, duration: required, details: roles, needs: Processes,
	variants: func(plain Fault, step *history.Step, _ Traits) []Fault {
		return only(step.Is(history.Produce) && plain.When == proxy.Before, lasting(plain, pastBrokerSession)...)
	},
	fire: func(f *firing) { f.strike(f.target(), Pause) },
}

// brokerRestart shuts down and starts each broker in turn. Later waves arrive one for each broker that is down.
var brokerRestart = kind{
	name: "broker-restart", steps: inputSteps, needs: Processes,
	variants: func(plain Fault, _ *history.Step, _ Traits) []Fault { return only(plain.N == 1, plain) },
	fire: func(f *firing) {
		down := make(chan struct{}, f.Brokers.Count())
		f.watch(func(g *firing, _ proxy.Phase) {
			if g.x.Class == history.Wave && !f.Steady {
				select {
				case <-down:
				case <-g.ctx.Done():
				}
			}
		})
		f.meanwhile(func() {
			defer close(down)
			for broker := int32(0); broker < f.Brokers.Count() && f.ctx.Err() == nil; {
				restore := f.Brokers.Strike(broker, Shutdown)
				if restore == nil {
					f.sleep(100 * time.Millisecond)
					continue
				}
				down <- struct{}{}
				restore()
				broker++
			}
		})
	},
}

func (f *firing) target() int32 {
	members, txns := f.x.Link.Holdings()
	role := f.fault.With
	switch {
	case role == groupCoordinator && len(members) > 0:
		return f.Brokers.Coordinator(members[0].Group)
	case role == txnCoordinator && len(txns) > 0:
		return f.Brokers.TxnCoordinator(txns[0].ID)
	case role == groupCoordinator || role == txnCoordinator:
		return -1
	case f.x.Request != nil && (role == "" || f.x.Class == history.Produce || f.x.Class == history.Fetch):
		return f.x.Broker
	}
	for _, topic := range f.Input.Topics() {
		if leaders := f.Brokers.Leaders(topic); len(leaders) > 0 {
			return leaders[0]
		}
	}
	return -1
}

func (f *firing) strike(broker int32, blow Blow) (struck bool) {
	restore := f.Brokers.Strike(broker, blow)
	if restore == nil {
		f.misfire()
		return false
	}
	f.meanwhile(func() {
		f.sleep(f.fault.For)
		restore()
	})
	return true
}
