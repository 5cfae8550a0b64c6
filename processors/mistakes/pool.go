package mistakes

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	commitInterval = time.Second
	retryPause     = time.Second
)

// Pool gives each order to a worker of its own and polls on. A timer commits
// the offsets that the workers have marked as done.
func Pool(ctx context.Context, m Mistake, opts ...kgo.Opt) error {
	p := &pool{mistake: m}
	settings := []kgo.Opt{
		kgo.AutoCommitInterval(commitInterval), kgo.OnPartitionsRevoked(p.revoked), kgo.OnPartitionsLost(p.lost),
		kgo.Balancers(kgo.RangeBalancer()), // revokes every partition at once
	}
	if m != AutoCommitAhead {
		settings = append(settings, kgo.AutoCommitMarks()) // or the timer commits all that was polled
	}
	client, err := m.newConsumer(opts, settings...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for ctx.Err() == nil {
		fetches := client.PollFetches(ctx) // the client itself recovers from errors in them
		if fetches.IsClientClosed() {
			return kgo.ErrClientClosed
		}
		fetches.EachRecord(func(order *kgo.Record) { p.start(client, order) })
		client.AllowRebalance()
	}
	if m == ShutdownDropsBuffer {
		p.drop()
		return client.CommitUncommittedOffsets(client.Context())
	}
	p.workers.Wait()
	return nil // closing revokes the partitions, which commits
}

type pool struct {
	mistake Mistake
	workers sync.WaitGroup

	mu sync.Mutex
	// open holds, by partition and in order, the tasks not yet marked.
	open map[int32][]*task
}

type task struct {
	order  *kgo.Record
	cancel context.CancelFunc
	done   bool
}

func (p *pool) start(client *kgo.Client, order *kgo.Record) {
	ctx, cancel := context.WithCancel(client.Context())
	t := &task{order: order, cancel: cancel}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		p.open = map[int32][]*task{}
	}
	p.open[order.Partition] = append(p.open[order.Partition], t)
	p.workers.Go(func() {
		defer cancel()
		for pause := workTime(order); sleep(ctx, pause); pause = retryPause {
			if client.ProduceSync(ctx, receiptFor(order)).FirstErr() == nil {
				p.finish(client, t)
				return
			}
		}
	})
}

// finish marks an order only once all before it are done, since an offset
// speaks for everything below it.
func (p *pool) finish(client *kgo.Client, t *task) {
	if p.mistake == CommitPastUnfinished {
		client.MarkCommitRecords(t.order)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	t.done = true
	for open := p.open[t.order.Partition]; len(open) > 0 && open[0].done; open = open[1:] {
		client.MarkCommitRecords(open[0].order)
		p.open[t.order.Partition] = open[1:]
	}
}

// drop abandons unfinished orders to whoever reads them next.
func (p *pool) drop() {
	p.mu.Lock()
	for _, tasks := range p.open {
		for _, t := range tasks {
			t.cancel()
		}
	}
	clear(p.open)
	p.mu.Unlock()
	p.workers.Wait()
}

func (p *pool) revoked(ctx context.Context, client *kgo.Client, _ map[string][]int32) {
	p.drop()
	commit := client.CommitMarkedOffsets
	if p.mistake == RevokeCommitsPolled {
		commit = client.CommitUncommittedOffsets
	}
	_ = commit(ctx) // if it fails, the next owner only repeats some work
}

func (p *pool) lost(context.Context, *kgo.Client, map[string][]int32) { p.drop() }

// workTime stands in for a call to a payment service, slower for some orders than for others.
func workTime(order *kgo.Record) time.Duration {
	return 1500*time.Millisecond + time.Duration(number(order.Value)%4)*time.Second
}

func sleep(ctx context.Context, duration time.Duration) (finished bool) {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
