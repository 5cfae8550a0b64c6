package faults

import "github.com/onceover-dev/onceover/properties/history"

// leaderMove takes its partitions from the broker that the step is at.
var leaderMove = kind{
	name:   "leader-move",
	steps:  []history.Class{history.Produce, history.Fetch, history.ListOffsets},
	phases: before,
	needs:  Moves,
	fire:   func(f *firing) { f.Cluster.MoveLeaders(f.x.Broker) },
}
