package harness

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// An Env is all that one instance of the processor may use of the world.
type Env struct {
	// Brokers are the bootstrap addresses. They can be reached only through Dial.
	Brokers []string
	// Index tells apart instances that run at once, and stays the same across
	// restarts. Put it in a transactional ID or a static member ID.
	Index int
	// Worker is the number of this scenario's database: see [Dependency.PerWorker].
	Worker int
	// Registry is the URL of the schema registry, if the spec has one.
	Registry string

	instance *goroutine
}

func newEnv(g *goroutine) Env {
	env := Env{Index: g.life.Link.Slot, Worker: g.life.Worker, instance: g}
	if g.life.Registry != "" {
		env.Registry = "http://" + g.life.Registry
	}
	for _, broker := range g.life.Brokers {
		env.Brokers = append(env.Brokers, broker.String())
	}
	return env
}

// Dial connects to a broker. Give it to the Kafka client as its dialer.
func (env Env) Dial(_ context.Context, _, address string) (net.Conn, error) {
	broker := slices.Index(env.Brokers, address)
	if broker < 0 {
		return nil, fmt.Errorf("onceover: %s is not a broker of this scenario: connect to env.Brokers", address)
	}
	if err := env.instance.program.admitCaller(); err != nil {
		return nil, err
	}
	life := env.instance.life
	return life.Link.Connect(int32(broker), life.Brokers[broker])
}

// KgoOpts points a franz-go client at the brokers.
func (env Env) KgoOpts() []kgo.Opt {
	return []kgo.Opt{kgo.SeedBrokers(env.Brokers...), kgo.Dialer(env.Dial), kgo.WithContext(env.instance.clients), kgo.WithHooks(env.instance)}
}

// Address is the HOST:PORT at which this instance reaches the dependency, or the
// HTTP output, of that name.
func (env Env) Address(name string) string {
	address, declared := env.instance.life.Addresses[name]
	if !declared {
		// An empty address would send many a client to its default server.
		defer env.instance.program.lock()()
		env.instance.program.misuse = fmt.Errorf("the processor asked for the address of %q: add a Dependency or an HTTP output of that name to the spec", name)
		panic(env.instance.program.misuse)
	}
	return address
}

// Effect reports a side effect, such as a mail sent, to the output of that
// name. It is a step at which faults fire, and fails once the instance has crashed.
func (env Env) Effect(output string, key, value []byte) error {
	program := env.instance.program
	record := Record{Topic: output, Key: bytes.Clone(key), Value: bytes.Clone(value), Time: time.Now()}
	return env.instance.life.Link.Effect(record, func() error { return program.addEffect(record) })
}

// Write changes the store of the output of that name. It is a step at which
// faults fire, so one call should be one atomic write. Calls never overlap, and
// none is made once the instance has crashed.
func (env Env) Write(output string, write func(Store) error) error {
	program := env.instance.program
	return env.instance.life.Link.Effect(Record{Topic: output}, func() error { return program.useStore(output, write) })
}

// StateDir returns a folder that outlasts a restart, unless a fault wipes it.
// Its path may differ from one start to the next.
func (env Env) StateDir() (string, error) { return env.instance.life.StateDir() }
