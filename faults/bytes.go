package faults

import (
	"slices"
	"time"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/properties/history"
)

// These faults spoil every connection of the instance, from the reply at hand on.

// latency delays each packet by 100 to 300 ms.
var latency = byteFault("latency", time.Second, history.Produce,
	proxy.Toxic{Type: "latency", Attributes: map[string]int{"latency": 200, "jitter": 100}, Requests: true, Replies: true})

// bandwidth leaves each connection 8 kB a second. It paces with the slicer, since
// the bandwidth toxic prints through the global logger of the user's program.
var bandwidth = byteFault("bandwidth", time.Second, history.Fetch,
	proxy.Toxic{Type: "slicer", Attributes: map[string]int{"average_size": 128, "delay": 16_000}, Requests: true, Replies: true})

// slicing delivers frames a few bytes at a time.
var slicing = byteFault("slicing", time.Second, history.Fetch,
	proxy.Toxic{Type: "slicer", Attributes: map[string]int{"average_size": 5, "size_variation": 2, "delay": 10}, Requests: true, Replies: true})

// reset breaks each connection when its next reply comes.
var reset = byteFault("reset", 200*time.Millisecond, history.Produce, proxy.Toxic{Type: "reset_peer", Replies: true})

// blackHole swallows everything without a word, and then closes the connections.
var blackHole = byteFault("black-hole", time.Second, history.Produce, proxy.Toxic{Type: "timeout", Requests: true, Replies: true})

// frameCut closes each connection ten bytes into its next reply.
var frameCut = byteFault("frame-cut", 200*time.Millisecond, history.Fetch,
	proxy.Toxic{Type: "limit_data", Attributes: map[string]int{"bytes": 10}, Replies: true})

// byteFault is swept where it tells most, since the faults of whole frames cover each step already.
func byteFault(name string, usual time.Duration, swept history.Class, toxic proxy.Toxic) kind {
	return kind{
		name: name, steps: workSteps, phases: during, duration: required, needs: Bytes,
		variants: func(plain Fault, _ *history.Step, _ Traits) []Fault {
			return only(slices.Contains([]history.Class{swept, history.Effect}, plain.Step), lasting(plain, usual)...)
		},
		fire: func(f *firing) {
			cure, err := f.x.Link.Poison(toxic)
			if err != nil {
				f.misfire()
				return
			}
			f.meanwhile(func() {
				f.sleep(f.fault.For)
				cure()
			})
		},
	}
}
