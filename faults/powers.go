package faults

import (
	"fmt"
	"slices"
)

// Powers is a set of things that a run can do to its surroundings.
type Powers uint8

// What some kinds of fault need.
const (
	// Moves: leaders and coordinators can be given to other brokers.
	Moves Powers = 1 << iota
	// Cleaning: the log cleaner can be made to run.
	Cleaning
	// Processes: brokers can be killed, paused and restarted.
	Processes
	// Bytes: connections pass through Toxiproxy.
	Bytes
)

var whereFound = map[Powers]string{
	Moves:     "the embedded cluster, or a local one of three brokers",
	Cleaning:  "the embedded cluster, or a local one",
	Processes: "a local cluster",
	Bytes:     "Toxiproxy: set the spec's Toxiproxy to toxiproxy.Embed",
}

func (p Powers) admit(k *kind) error {
	if p&k.needs != k.needs {
		return fmt.Errorf("the fault %s needs %s", k.name, whereFound[k.needs])
	}
	return nil
}

// Admit names a fault of the schedule that these powers cannot cause, if there is one.
func (p Powers) Admit(schedule []Fault) error {
	for _, fault := range schedule {
		if kind, err := kindNamed(fault.Kind); err == nil && p.admit(kind) != nil {
			return p.admit(kind)
		}
	}
	return nil
}

// Needs returns the powers that a schedule takes.
func Needs(schedule []Fault) (needs Powers) {
	for _, fault := range schedule {
		if kind, err := kindNamed(fault.Kind); err == nil {
			needs |= kind.needs
		}
	}
	return needs
}

// Alone reports whether a schedule would disturb other scenarios on its cluster.
func Alone(schedule []Fault) bool {
	return Needs(schedule)&Processes != 0 || slices.ContainsFunc(schedule, func(f Fault) bool { return f.Kind == coordinatorMove.name })
}

// ByName stands for the kinds that the menu names one by one, as a schedule.
func (m Menu) ByName() (schedule []Fault) {
	for _, name := range m.named {
		schedule = append(schedule, Fault{Kind: name})
	}
	return schedule
}
