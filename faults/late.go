package faults

import (
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// late cuts the connection, and delivers its request later all the same: after
// the duration, or else while the next transaction or commit is under way.
// Whatever the application does, that can rewind an offset, and under the older
// transaction protocol end the wrong transaction.
var late = kind{
	name:      "late",
	steps:     []history.Class{history.Produce, history.OffsetCommit, history.EndTxn, history.TxnOffsetCommit},
	phases:    before,
	duration:  optional,
	onRequest: always,
	fire: func(f *firing) {
		f.x.HangUp()
		if f.fault.For > 0 {
			f.sleep(f.fault.For)
			return
		}
		if f.fault.Step == history.EndTxn {
			f.overtake(history.Produce, 1)
		} else {
			f.overtake(f.fault.Step, 2) // the retry, and one more
		}
	},
}

// overtake waits until further steps of a class have been applied, and holds
// the last one's reply until this step is through.
func (f *firing) overtake(class history.Class, steps int) {
	const limit = 30 * time.Second
	reached := make(chan struct{})
	last := f.Proxy.Count(class) + steps
	f.watch(func(g *firing, phase proxy.Phase) {
		if g.x.Class == class && g.x.N == last && phase == proxy.During {
			close(reached)
			g.sleep(20 * time.Millisecond)
		}
	})
	select {
	case <-reached:
	case <-time.After(limit):
	case <-f.ctx.Done():
	}
}
