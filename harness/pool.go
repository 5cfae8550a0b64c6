package harness

import (
	"context"
	"iter"
	"sync"
)

// inParallel calls do for each job, on several workers, until one call returns
// true or ctx ends. Under a virtual clock the jobs before that one are let
// finish, so that the outcome depends on their order and not on which was
// quickest. On the real clock that would take too long.
func inParallel[J any](ctx context.Context, workers int, real bool, jobs iter.Seq[J], do func(ctx context.Context, index int, job J) (stop bool)) {
	var (
		mu      sync.Mutex
		stopped bool
		running = map[int]context.CancelFunc{}
		group   sync.WaitGroup
	)
	slots := make(chan struct{}, workers)
	index := 0
	for job := range jobs {
		slots <- struct{}{}
		mu.Lock()
		if stopped || ctx.Err() != nil {
			mu.Unlock()
			break
		}
		own := index
		jobCtx, cancel := context.WithCancel(ctx)
		running[own] = cancel
		mu.Unlock()
		index++
		group.Go(func() {
			stop := do(jobCtx, own, job)
			mu.Lock()
			defer mu.Unlock()
			stopped = stopped || stop
			for other, cancel := range running {
				if other == own || stop && (other > own || real) {
					cancel()
					delete(running, other)
				}
			}
			<-slots
		})
	}
	group.Wait()
}
