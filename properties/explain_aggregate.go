package properties

import (
	"slices"

	"github.com/onceover-dev/onceover/properties/history"
)

func stateOutsideTransaction(e *evidence) string {
	return when(e.Direction == Over && e.usesTransactions() && e.anywhere(func(s *history.Step) bool { return s.Class == history.Produce && !s.Transactional }),
		"Some writes are outside the transaction, so they survive its abort. Write the changelog with the transaction's own producer.")
}

func restoredUncommitted(e *evidence) string {
	return when(e.Direction == Over && e.usesTransactions() && e.anywhere(func(s *history.Step) bool { return e.readsState(s) && !s.Transactional }),
		"State was restored read_uncommitted, so it took in updates that were aborted. Restore with isolation.level=read_committed.")
}

// stateNotReloaded looks for an instance that wrote the key after its state
// had gone out of date, without reading any state in between.
func stateNotReloaded(e *evidence) string {
	for _, at := range slices.Backward(e.took()) {
		instance := e.Steps[at].Instance
		outdated, why := -1, ""
		for i := range at {
			step := &e.Steps[i]
			switch mine, wrote := step.Instance == instance, slices.Contains(e.writes, i); {
			case mine && e.readsState(step):
				outdated = -1
			case mine && step.Class == history.EndTxn && step.Abort && e.Direction == Over:
				outdated, why = i, "A transaction was aborted, and the state in memory kept its updates. Roll the state back, or restore it, after an abort."
			case !mine && wrote && step.Applied() && e.Direction == Under:
				outdated, why = i, "A new instance went on from the committed offset with empty state. Keep state in a changelog or a store, and restore it first."
				if slices.ContainsFunc(e.writes, func(own int) bool { return own < i && e.Steps[own].Instance == instance }) {
					why = "A partition came back to an instance, which went on with the state it had before. Drop a partition's state when it is revoked or lost."
				}
			}
		}
		if outdated >= 0 {
			return why
		}
	}
	return ""
}

func countedAgain(e *evidence) string {
	if e.usesTransactions() || !e.anywhere(e.readsState) {
		return ""
	}
	if e.Direction == Under {
		return committedEarly(e)
	}
	return when(e.Direction == Over,
		"The state was saved, and the records in it were read again before their offsets were committed. Write state, output and offsets in one transaction.")
}
