package properties

import (
	"fmt"

	"github.com/onceover-dev/onceover/properties/history"
)

// These explain rows of a database, and HTTP calls. An exchange does not show what it wrote, so
// they go by where it lies between the readings of an event.

func exchanges(step *history.Step) bool { return step.Dependency != "" && !step.HTTP }

func tookHold(step *history.Step) bool { return exchanges(step) && step.Applied() }

// suspect is the event behind the finding: for a total, the first that it is off by.
func (e *evidence) suspect() int {
	if len(e.Blamed) > 0 {
		return e.Blamed[0]
	}
	return e.Event
}

// readTwice finds an exchange between two readings of the event, with another after the second.
func (e *evidence) readTwice() (dependency string, found bool) {
	at := 0
	for _, next := range []func(*history.Step) bool{e.reads(e.suspect()), tookHold, e.reads(e.suspect()), tookHold} {
		if at = e.first(at, len(e.Steps), next); at < 0 {
			return "", false
		}
	}
	return e.Steps[at].Dependency, true
}

// cutExchange is the first exchange that a fault failed under an instance which then lived to commit.
func (e *evidence) cutExchange(fate history.Fate) int {
	at := e.first(0, len(e.Steps), func(s *history.Step) bool { return exchanges(s) && s.Fate == fate })
	if at < 0 || !e.between(at, len(e.Steps), by(e.Steps[at].Instance, history.OffsetCommit, history.EndTxn)) {
		return -1
	}
	return at
}

func (e *evidence) short() bool { return e.Got < e.Want || e.Direction == Under }

func halfStored(e *evidence) string {
	dependency, twice := e.readTwice()
	return when(twice && e.short() && len(e.took()) == 0, fmt.Sprintf(
		"The work on the record was cut short between two exchanges with %s, and when it was read again, the rest was not done. "+
			"What had taken hold, such as a row that marks it as seen, made it look finished. Write the mark and the result in one database transaction.", dependency))
}

func failedExchange(e *evidence) string {
	at := max(e.cutExchange(history.Undelivered), e.cutExchange(history.Unanswered))
	if at < 0 || !e.short() || len(e.writes) > 0 {
		return ""
	}
	return fmt.Sprintf("An exchange with %s failed, and the offset was committed without the write. Repeat the whole of the work, or exit; never commit past a failed write.", e.Steps[at].Dependency)
}

func storedTwice(e *evidence) string {
	const advice = "Make the write an upsert, or store the record's ID in the same database transaction."
	if e.short() || len(e.writes) > 0 || e.expectation.Table && e.Direction != Over {
		return ""
	}
	if dependency, twice := e.readTwice(); twice {
		return fmt.Sprintf("The write to %s took hold, the record was read again before its offset was committed, and it took hold again. %s", dependency, advice)
	}
	if at := e.cutExchange(history.Unanswered); at >= 0 {
		return fmt.Sprintf("A write to %s took hold, its reply was lost, and it was sent again. %s", e.Steps[at].Dependency, advice)
	}
	return ""
}

func calledTwice(e *evidence) string {
	took := e.took()
	return when(len(took) > 1 && e.Steps[took[0]].HTTP,
		"The call took hold, and was made again after a crash or a failure. Send an idempotency key that comes from the record, so that it is the same each time.")
}
