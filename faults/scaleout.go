package faults

import (
	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// scaleOut starts a further instance, which leaves before the last wave, so a
// partition goes away and comes back. The step waits out a heartbeat, so that
// the rebalance finds its work unfinished.
var scaleOut = kind{
	name:   "scale-out",
	steps:  workSteps,
	phases: before,
	scales: true,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		return only(traits.Instances == 1, plain)
	},
	fire: func(f *firing) {
		f.Instances.Add()
		if f.fault.When != proxy.At {
			f.awaitNext(history.Heartbeat)
			f.release()
		}
	},
}
