package database

import (
	"context"
	"sync"
)

type lease struct {
	server string
	worker int
}

// leases belongs to the process, because the databases do: tests that run in
// parallel, and each use of a rig, would otherwise reset one another's.
var leases = struct {
	sync.Mutex
	taken map[lease]bool
	freed chan struct{}
}{taken: map[lease]bool{}, freed: make(chan struct{})}

// Lease waits for the lowest worker number below limit that is free on all the servers.
func Lease(ctx context.Context, servers []string, limit int) (worker int, release func(), err error) {
	for ctx.Err() == nil {
		worker, freed := take(servers, limit)
		if freed == nil {
			return worker, func() { give(servers, worker) }, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
		}
	}
	return 0, nil, ctx.Err()
}

// take returns a channel to wait on, if no number is free.
func take(servers []string, limit int) (worker int, freed <-chan struct{}) {
	leases.Lock()
	defer leases.Unlock()
	for worker := range limit {
		free := true
		for _, server := range servers {
			free = free && !leases.taken[lease{server, worker}]
		}
		if free {
			for _, server := range servers {
				leases.taken[lease{server, worker}] = true
			}
			return worker, nil
		}
	}
	return 0, leases.freed
}

func give(servers []string, worker int) {
	leases.Lock()
	defer leases.Unlock()
	for _, server := range servers {
		delete(leases.taken, lease{server, worker})
	}
	close(leases.freed)
	leases.freed = make(chan struct{})
}
