package faults

import (
	"time"

	"github.com/onceover-dev/onceover/properties/history"
)

// steadyInput sends the remaining events one by one at an interval, so that
// input keeps arriving in the middle of the work and of other faults.
var steadyInput = kind{
	name:     "steady-input",
	steps:    inputSteps,
	duration: required,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		return lasting(plain, traits.durations(20*time.Millisecond, 1300*time.Millisecond)...)
	},
	fire: func(f *firing) { f.Input.Trickle(f.fault.For) },
}
