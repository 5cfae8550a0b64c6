package faults

import "github.com/onceover-dev/onceover/properties/history"

// scaleIn stops one of several instances for good.
var scaleIn = kind{
	name:     "scale-in",
	steps:    workSteps,
	phases:   before,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault { return only(traits.Instances > 1, plain) },
	fire: func(f *firing) {
		if !f.Instances.Retire(f.x.Link) {
			f.misfire()
			return
		}
		f.sleep(moment)
		f.release()
	},
}
