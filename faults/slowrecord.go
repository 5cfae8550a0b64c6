package faults

import (
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// slowRecord makes the work on a fetch take long: the instance's writes wait,
// while its heartbeats and commits go on.
var slowRecord = kind{
	name:     "slow-record",
	steps:    []history.Class{history.Fetch},
	phases:   during,
	duration: required,
	variants: func(plain Fault, _ *history.Step, traits Traits) []Fault {
		return lasting(plain, traits.durations(5500*time.Millisecond, 70*time.Second)...)
	},
	fire: func(f *firing) {
		end := time.Now().Add(f.fault.For)
		f.watch(func(g *firing, phase proxy.Phase) {
			writes := g.x.Class == history.Produce || g.x.Class == history.Effect
			if writes && phase == proxy.Before && g.x.Link == f.x.Link && time.Now().Before(end) {
				g.sleep(time.Until(end))
				g.release()
			}
		})
		f.meanwhile(func() { f.sleep(f.fault.For) })
	},
}
