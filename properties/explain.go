package properties

import (
	"fmt"

	"github.com/onceover-dev/onceover/properties/history"
)

// explainers holds, for each kind, the known causes with the most specific
// first. Each returns "" unless the history shows its cause.
var explainers = map[Kind][]func(*evidence) string{
	Lost:           {faultFree, partOfGroup, weakAcks, abortedWrite, failedWrite, skippedAtStart, failedExchange, halfStored, committedEarly},
	Duplicated:     {lateRequest, abortedInputRead, calledTwice, sentTwice, unfencedZombie, offsetsAstray, storedAgain, storedTwice, readAgain},
	WrongAggregate: {faultFree, lateRequest, abortedInputRead, storedAgain, storedTwice, failedExchange, halfStored, stateOutsideTransaction, restoredUncommitted, stateNotReloaded, relayedTwice, countedAgain},
	Reordered:      {overtaken},
	Stalled:        {stoppedAfterError, stoppedAfterFault},
	CrashLoop:      {exitsAgain},
	Unexpected:     {faultFree, lateRequest},
}

// Explain says what went wrong in the application's terms, and the usual fix.
// It goes by the history alone, and is empty where that shows no known cause.
func Explain(h *history.History, v Violation) string {
	evidence := gather(h, v)
	for _, explain := range explainers[v.Kind] {
		if text := explain(evidence); text != "" {
			return text
		}
	}
	return ""
}

func when(shown bool, text string) string {
	if shown {
		return text
	}
	return ""
}

func faultFree(e *evidence) string {
	exited := e.anywhere(func(s *history.Step) bool { return s.Class == history.Exit })
	return when(len(e.Faults) == 0 && !exited && !e.Partial,
		"No fault was injected: the processor's ordinary output is not what was expected of it. Check the processor, and the model if there is one.")
}

func lateRequest(e *evidence) string {
	late := e.first(0, len(e.Steps), func(s *history.Step) bool { return s.Fate == history.Late && s.Applied() })
	switch {
	case late < 0:
		return ""
	case e.Steps[late].Class == history.EndTxn:
		return "An end-txn reached the broker after its client had hung up, and ended the next transaction. The application cannot prevent that: " +
			"it is KAFKA-17754, in the older transaction protocol. Use brokers with transaction.version=2 (KIP-890)."
	}
	return fmt.Sprintf("A request (%s) reached the broker after its client had hung up and moved on. The application cannot prevent that; only transactions fence it.", e.Steps[late].Class)
}

func overtaken(e *evidence) string {
	return when(e.anyWrite(func(s *history.Step) bool { return !s.Applied() && s.Class == history.Produce && !s.Idempotent }),
		"A write failed and was sent again after a later one had succeeded. Turn on idempotence, or allow one request in flight.")
}

func stoppedAfterError(e *evidence) string {
	for at := len(e.Steps) - 1; at >= 0; at-- {
		step := &e.Steps[at]
		if step.Error != "" && step.Fault != "" && !e.between(at, len(e.Steps), by(step.Instance, history.Exit, history.Crash)) {
			return fmt.Sprintf("After %s on a %s, instance #%d stayed alive and got no further. Retry such an error, or exit so that it is restarted.",
				step.Error, step.Class, step.Instance)
		}
	}
	return ""
}

func stoppedAfterFault(e *evidence) string {
	for at := len(e.Steps) - 1; at >= 0; at-- {
		if step := &e.Steps[at]; step.Fault != "" && step.Instance > 0 {
			return when(!e.between(at, len(e.Steps), func(s *history.Step) bool { return s.Class == history.Start }),
				fmt.Sprintf("After the fault, instance #%d stayed alive and never caught up. Give each call that can block a timeout, and exit when it passes.", step.Instance))
		}
	}
	return ""
}

func exitsAgain(e *evidence) string {
	exits := e.Find(history.Exit)
	if len(exits) == 0 || !e.between(e.first(0, len(e.Steps), by(exits[len(exits)-1].Instance, history.Start)), len(e.Steps), e.readsEvent) {
		return ""
	}
	return "Each restart reads the same record and exits before committing it. Handle a record that cannot be processed: skip it, or send it to a dead-letter topic."
}
