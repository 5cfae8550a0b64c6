package faults

import (
	"slices"
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// stop asks the instance to shut down, and restarts it once it has. The step
// goes on only after the instance has had time to hear of it.
var stop = kind{
	name:   "stop",
	steps:  slices.Concat(workSteps, []history.Class{history.Join, history.Sync}),
	phases: everyPhase,
	variants: func(plain Fault, _ *history.Step, _ Traits) []Fault {
		return only(plain.When != proxy.After || plain.Step == history.Fetch, plain)
	},
	fire: func(f *firing) {
		if f.fault.When == proxy.After {
			f.sleep(moment)
		}
		f.Instances.Restart(f.x.Link)
		f.sleep(moment)
		f.release()
	},
}

// moment lets an instance act on what it has just been told.
const moment = time.Millisecond
