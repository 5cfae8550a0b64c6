package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/harness/internal/bubble"
	"github.com/onceover-dev/onceover/harness/internal/stage"
)

// closeGrace lets a dying instance close its own clients before they are closed for it.
const closeGrace = time.Second

// inProcess runs a Go function as the processor, for one scenario.
type inProcess struct {
	spec *Spec
	// heeds: the function is known to return when cancelled. One that does not
	// would spin on a closed client, so its clients are left open.
	heeds   bool
	virtual bool
	// wary: this is the first run in a bubble, so the client is not yet known to be safe in one.
	wary bool
	// turn guards effects and stores. A store may sleep, and a goroutine that
	// waits for a mutex meanwhile would stop a virtual clock.
	turn    chan struct{}
	effects map[string][]Record
	stores  map[string]Store
	misuse  error
	started []*goroutine
}

func newInProcess(spec *Spec, habits *stage.Habits, virtual bool) *inProcess {
	p := &inProcess{
		spec: spec, heeds: habits != nil && habits.Stops, virtual: virtual, wary: habits == nil && virtual && !bubble.WholeProcess,
		turn: make(chan struct{}, 1), effects: map[string][]Record{}, stores: map[string]Store{},
	}
	for _, output := range spec.Outputs {
		if output.Store != nil {
			p.stores[output.Name] = output.Store()
		} else if output.Effect {
			p.effects[output.Name] = nil
		}
	}
	return p
}

func (p *inProcess) lock() (unlock func()) {
	p.turn <- struct{}{}
	return func() { <-p.turn }
}

// admitCaller turns sarama away from a bubble before it has connected. Its
// SyncProducer keeps channels in a global pool, and the runtime ends the
// process when one of them turns up in another scenario.
func (p *inProcess) admitCaller() error {
	if p == nil || !p.wary || !bytes.Contains(debug.Stack(), []byte("/sarama.")) {
		return nil
	}
	defer p.lock()()
	p.misuse = clockStopped{&bubble.Stop{Cause: bubble.Pool, Where: "sarama"}}
	return p.misuse
}

func (p *inProcess) addEffect(record Record) error {
	defer p.lock()()
	if _, declared := p.effects[record.Topic]; !declared {
		p.misuse = fmt.Errorf("the processor reported an effect to %q: add Output{Name: %[1]q, Effect: true} to the spec", record.Topic)
		return p.misuse
	}
	p.effects[record.Topic] = append(p.effects[record.Topic], record)
	return nil
}

func (p *inProcess) useStore(name string, use func(Store) error) error {
	defer p.lock()()
	if p.stores[name] == nil {
		p.misuse = fmt.Errorf("the processor wrote to the store %q: add an Output of that name, with a Store, to the spec", name)
		return p.misuse
	}
	return use(p.stores[name])
}

func (p *inProcess) Outputs() (outputs map[string][]Record, err error) {
	outputs = map[string][]Record{}
	defer p.lock()()
	defer blame("reading a store", &err)
	for name, records := range p.effects {
		outputs[name] = slices.Clip(records)
	}
	for name, store := range p.stores {
		if outputs[name], err = store.Rows(); err != nil {
			return nil, fmt.Errorf("reading the store %q: %w", name, err)
		}
	}
	return outputs, p.misuse
}

func (p *inProcess) Start(life stage.Life) (stage.Process, error) {
	g := &goroutine{program: p, life: life, returned: make(chan struct{}), cleaned: make(chan struct{})}
	var ctx context.Context
	ctx, g.cancel = context.WithCancel(context.Background())
	g.clients, g.cancelClients = context.WithCancel(context.Background())
	p.started = append(p.started, g)
	go g.run(ctx, newEnv(g))
	return g, nil
}

// Close lets the instances wind down. A virtual clock stops when the scenario
// returns, and whatever still waited on it would be leaked.
func (p *inProcess) Close() {
	if !p.virtual {
		return
	}
	timer := time.NewTimer(time.Minute)
	defer timer.Stop()
	for _, g := range p.started {
		select {
		case <-g.cleaned:
		case <-timer.C:
			return
		}
	}
}

// A goroutine is one call of the processor's function.
type goroutine struct {
	program       *inProcess
	life          stage.Life
	cancel        context.CancelFunc
	clients       context.Context
	cancelClients context.CancelFunc
	returned      chan struct{}
	cleaned       chan struct{}
	reason        error

	mu   sync.Mutex
	open []*kgo.Client
}

func (g *goroutine) run(ctx context.Context, env Env) {
	g.reason = errors.New("its goroutine ended, as t.Fatal ends it")
	defer func() {
		if reason := recover(); reason != nil {
			g.reason = fmt.Errorf("panic: %v", reason)
		}
		g.cancel()
		close(g.returned)
		// The link is cut first, so closing for the processor commits nothing.
		<-g.life.Link.Gone()
		g.closeClients()
		close(g.cleaned)
	}()
	g.reason = g.program.spec.Run(ctx, env)
}

// OnNewClient and OnClientClosed are franz-go hooks.
func (g *goroutine) OnNewClient(client *kgo.Client) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open = append(g.open, client)
}

func (g *goroutine) OnClientClosed(client *kgo.Client) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.open = slices.DeleteFunc(g.open, func(open *kgo.Client) bool { return open == client })
}

func (g *goroutine) closeClients() {
	g.cancelClients()
	g.mu.Lock()
	open := g.open
	g.open = nil
	g.mu.Unlock()
	for _, client := range open {
		client.CloseAllowingRebalance()
	}
}

func (g *goroutine) Kill() {
	g.cancel()
	if !g.program.heeds {
		return
	}
	g.cancelClients()
	go func() {
		select {
		case <-g.returned:
		case <-time.After(closeGrace):
			g.closeClients()
		}
	}()
}

func (g *goroutine) Stop()          { g.cancel() }
func (*goroutine) Pause() func()    { return func() {} }
func (*goroutine) Cost() stage.Cost { return stage.Cost{} }
func (*goroutine) Log() string      { return "" }

func (g *goroutine) Wait() error {
	<-g.returned
	return g.reason
}
