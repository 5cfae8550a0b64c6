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

// Admit names the first of some kinds of fault that these powers cannot cause, if there is one.
func (p Powers) Admit(names ...string) error {
	for _, name := range names {
		if needs := Needs(name); p&needs != needs {
			return fmt.Errorf("the fault %s needs %s", name, whereFound[needs])
		}
	}
	return nil
}

// Needs returns the powers that some kinds of fault take.
func Needs(names ...string) (needs Powers) {
	for _, kind := range kinds {
		if slices.Contains(names, kind.name) {
			needs |= kind.needs
		}
	}
	return needs
}

// KindsIn returns the kind of each fault of a schedule.
func KindsIn(schedule []Fault) (names []string) {
	for _, fault := range schedule {
		names = append(names, fault.Kind)
	}
	return names
}

// Alone reports whether a schedule would disturb other scenarios on its cluster.
func Alone(schedule []Fault) bool {
	names := KindsIn(schedule)
	return Needs(names...)&Processes != 0 || slices.Contains(names, coordinatorMove.name)
}
