package faults

import (
	"slices"
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// delay keeps a request or its reply on the network for a while.
var delay = kind{
	name:     "delay",
	steps:    requestSteps,
	phases:   eitherSide,
	duration: required,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		if !plain.OnDataPath() {
			return only(plain.When == proxy.During, lasting(plain, slices.Max(traits.durations(2*time.Second, 35*time.Second)))...)
		}
		return lasting(plain, traits.durations(2*time.Second, 35*time.Second)...)
	},
	fire: func(f *firing) {
		f.sleep(f.fault.For)
		f.release()
	},
}
