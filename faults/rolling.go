package faults

import "slices"

// Rolls reports whether a fault can be one of many in a run under steady input.
func (f Fault) Rolls() bool { return f.Kind != steadyInput.name }

// Arm adds faults in the middle of a run. Each one's N counts from the steps that
// have passed, and it is returned as it will be spelt when it fires.
func (in *Injector) Arm(schedule []Fault) []Fault {
	schedule = slices.Clone(schedule)
	for i := range schedule {
		schedule[i].N += in.Proxy.Count(schedule[i].Step)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.waiting = append(in.waiting, schedule...)
	return schedule
}

// Forget drops what is kept of the faults so far. They must all have ended.
func (in *Injector) Forget() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.fired, in.watchers = nil, nil
}
