package faults

import (
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

const wipedState = "wiped-state"

// crash kills the instance. It restarts at once, or after the duration, which
// lets its session and its transaction expire first.
var crash = kind{
	name:     "crash",
	steps:    everyStep,
	phases:   everyPhase,
	duration: optional,
	details:  func(Fault) []string { return []string{"", wipedState} },
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		if !plain.OnDataPath() || plain.When == proxy.After {
			return []Fault{plain}
		}
		down := time.Minute
		if traits.RealClock {
			down = 200 * time.Millisecond
		}
		return append(lasting(plain, 0, down), only(traits.LocalState, plain.with(wipedState))...)
	},
	fire: func(f *firing) { f.Instances.Crash(f.x.Link, f.fault.For, f.fault.With == wipedState) },
}
