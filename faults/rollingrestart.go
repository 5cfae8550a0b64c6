package faults

import "github.com/onceover-dev/onceover/properties/history"

// rollingRestart stops and restarts every instance in turn, as a deployment does.
var rollingRestart = kind{
	name:     "rolling-restart",
	steps:    []history.Class{history.Fetch, history.Idle},
	phases:   during,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault { return only(traits.Instances > 1, plain) },
	fire: func(f *firing) {
		f.meanwhile(func() {
			for _, link := range f.Instances.Live() {
				select {
				case <-f.Instances.Restart(link):
				case <-f.ctx.Done():
				}
				f.awaitNext(history.Join, withinRequestTimeout)
			}
		})
	},
}
