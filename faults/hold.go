package faults

import (
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// withinRequestTimeout is just short of the 10 s after which the least patient
// clients give up on a request.
const withinRequestTimeout = 9 * time.Second

// hold keeps a request or its reply back until the next step of another class.
var hold = kind{
	name:   "hold",
	steps:  requestSteps,
	phases: eitherSide,
	details: func(Fault) []string {
		details := make([]string, len(everyStep))
		for i, class := range everyStep {
			details[i] = string(class)
		}
		return details
	},
	variants: func(plain Fault, step *history.Step, _ Traits) []Fault {
		switch {
		case step.Is(history.Produce) && step.Transactional:
			return only(plain.When == proxy.Before, plain.with(string(history.EndTxn)))
		case step.Is(history.Produce):
			return only(plain.When == proxy.Before, plain.with(string(history.OffsetCommit)))
		case step.Is(history.OffsetCommit, history.EndTxn):
			return []Fault{plain.with(string(history.Fetch))}
		}
		return nil
	},
	fire: func(f *firing) {
		f.awaitNext(history.Class(f.fault.With), withinRequestTimeout)
		f.release()
	},
}

// awaitNext returns a little after the next step of a class, or at the limit.
func (f *firing) awaitNext(class history.Class, limit time.Duration) {
	count := f.Proxy.Count(class)
	f.until(limit, func() bool { return f.Proxy.Count(class) > count })
}
