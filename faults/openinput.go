package faults

import (
	"time"

	"github.com/onceover-dev/onceover/properties/history"
)

// openInput sends a wave in a transaction that stays open for a while. Its
// commit leaves markers, which take offsets and are not data.
var openInput = kind{
	name:      "open-input",
	steps:     inputSteps,
	duration:  required,
	onRequest: expectsNoTransactions,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		return lasting(plain, traits.durations(time.Second, 50*time.Second)...)
	},
	fire: func(f *firing) {
		f.Input.HoldOpen(f.fault.For)
		f.meanwhile(func() { f.sleep(f.fault.For) })
	},
}
