// Package bubble runs a function under a virtual clock, and finds out when
// that clock has stopped.
package bubble

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	tick = 4 * time.Millisecond
	// Waits are counted in ticks, so that a suspended or starved machine does
	// not look like a stopped clock.
	soonestLook = 3
	latestLook  = 100
	spinLook    = 2500
)

// needlessLooks makes looks rarer on a busy machine. Each one stops the world,
// so this is shared by all bubbles.
var needlessLooks atomic.Int64

func firstLook() int { return min(soonestLook+2*int(needlessLooks.Load()), latestLook) }

// A Stop says why a virtual clock cannot advance.
type Stop struct {
	Cause Cause
	// Where is the function that waits.
	Where string
}

// A Cause is a way to stop the clock, worded to follow "the processor".
type Cause string

// The ways to stop the clock.
const (
	Mutex   Cause = "waits for a mutex that is held across a request or a timer"
	Socket  Cause = "waits on a real socket or a system call"
	Channel Cause = "waits on a channel that was made outside it"
	Pool    Cause = "shares channels between scenarios through a global pool"
	Spin    Cause = "keeps a core busy without ever waiting"
)

// Run calls f in a bubble. f must call pulse whenever it gets anywhere.
//
// If the clock stops, Run says why and abandons the bubble: its goroutines can
// be neither woken nor ended from outside.
func Run(f func(pulse func())) *Stop {
	var pulses atomic.Int64
	var id atomic.Pointer[string]
	done := make(chan struct{})
	go func() {
		defer close(done)
		// synctest panics when goroutines outlive f. They are the processor's
		// leaks, and with the clock gone they cost only memory.
		defer func() { _ = recover() }()
		// A T of its own serves tests, benchmarks and the CLI alike. The real
		// test still hears of data races, which are counted per process.
		synctest.Test(new(testing.T), func(*testing.T) {
			header := make([]byte, 64)
			id.Store(new(bubbleOf(string(header[:runtime.Stack(header, false)]))))
			f(func() { pulses.Add(1) })
		})
	}()

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var last int64
	var suspect *Stop
	for still, look := 0, firstLook(); ; still++ {
		select {
		case <-done:
			return nil
		case <-ticker.C:
		}
		if now := pulses.Load(); now != last || id.Load() == nil {
			last, still, look, suspect = now, 0, firstLook(), nil
		}
		if still < look {
			continue
		}
		stop := inspect(*id.Load())
		if stop != nil && suspect != nil && *stop == *suspect && (stop.Cause != Spin || still >= spinLook) {
			needlessLooks.Store(needlessLooks.Load() / 2)
			return stop
		}
		if suspect, look = stop, still+2; stop == nil || stop.Cause == Spin {
			needlessLooks.Store(min(needlessLooks.Load()+1, latestLook))
			look = min(2*still, still+spinLook/4)
		}
	}
}
