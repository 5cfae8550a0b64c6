package proxy

import (
	"errors"
	"fmt"
	"net"
)

// A Carrier passes one instance's connections through something that can spoil their bytes.
type Carrier interface {
	// Carry returns the connection for a client to use in the place of conn.
	Carry(conn net.Conn) (net.Conn, error)
	// Poison applies a toxic to all the connections, until cure is called.
	Poison(Toxic) (cure func(), err error)
	// Close cuts the connections.
	Close()
}

// A Toxic is one of Toxiproxy's.
type Toxic struct {
	Type              string
	Attributes        map[string]int
	Requests, Replies bool
}

// ErrPoisoned reports a carrier that is under another toxic still.
var ErrPoisoned = errors.New("another byte fault is going on")

// equip gives the link a carrier for as long as it lasts, if the run has any.
func (l *Link) equip() {
	p := l.proxy
	if p.config.NewCarrier == nil {
		return
	}
	carrier, err := p.config.NewCarrier()
	if err != nil {
		p.failure = fmt.Errorf("starting Toxiproxy: %w", err)
		return
	}
	l.carrier = carrier
	go func() {
		<-l.gone
		carrier.Close()
	}()
}

// carry puts a client's end of a connection under the instance's byte faults.
func (l *Link) carry(conn net.Conn) net.Conn {
	if l.carrier == nil {
		return conn
	}
	carried, err := l.carrier.Carry(conn)
	if err != nil {
		_ = conn.Close() // the client tries again, as after any failed connection
		return conn
	}
	return carried
}

// Poison spoils the instance's bytes until cure is called.
func (l *Link) Poison(toxic Toxic) (cure func(), err error) {
	if l.carrier == nil {
		return nil, errors.ErrUnsupported
	}
	return l.carrier.Poison(toxic)
}

// Err is a failure of the proxy itself.
func (p *Proxy) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}
