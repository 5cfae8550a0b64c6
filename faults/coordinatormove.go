package faults

import "github.com/onceover-dev/onceover/properties/history"

// coordinatorMove gives the groups and the transactions other coordinators.
var coordinatorMove = kind{
	name:   "coordinator-move",
	steps:  []history.Class{history.OffsetCommit, history.TxnOffsetCommit, history.EndTxn, history.Sync, history.Idle},
	phases: before,
	needs:  Moves,
	fire:   func(f *firing) { f.Cluster.MoveCoordinators() },
}
