package faults

import (
	"slices"
	"time"

	"github.com/onceover-dev/onceover/properties/history"
)

// idlePartition leaves one partition without events while the others get theirs.
var idlePartition = kind{
	name:     "idle-partition",
	steps:    inputSteps,
	duration: required,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		return lasting(plain, slices.Max(traits.durations(time.Second, 2*time.Minute)))
	},
	fire: func(f *firing) {
		f.Input.Withhold(f.fault.For)
		f.meanwhile(func() { f.sleep(f.fault.For) })
	},
}
