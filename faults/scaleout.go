package faults

import (
	"slices"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// scaleOut starts a further instance, which leaves before the last wave, so a
// partition goes away and comes back. The step waits for the next heartbeat, up
// to the duration, so that the rebalance finds its work unfinished.
var scaleOut = kind{
	name:     "scale-out",
	steps:    workSteps,
	phases:   before,
	scales:   true,
	duration: optional,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		if plain.When != proxy.At {
			plain.For = withinRequestTimeout
		}
		return only(traits.Instances == 1, plain)
	},
	fire: func(f *firing) {
		f.Instances.Add()
		if f.fault.When == proxy.At {
			// Or the remaining waves would be done with before the newcomer has a partition.
			f.until(2*withinRequestTimeout, func() bool {
				return !slices.ContainsFunc(f.Instances.Live(), func(link *proxy.Link) bool { return !link.Working() })
			})
			return
		}
		f.awaitNext(history.Heartbeat, f.fault.For)
		f.release()
	},
}
