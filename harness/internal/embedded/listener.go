package embedded

import (
	"net"
	"sync"

	"github.com/onceover-dev/onceover/faults/wire"
)

// A listener accepts in-memory connections.
type listener struct {
	addr     net.Addr
	accepted chan net.Conn
	closed   chan struct{}
	once     sync.Once
}

func (l *listener) dial() (wire.Conn, error) {
	client, server := wire.Pipe(l.addr)
	select {
	case l.accepted <- server:
		return wire.NewConn(client), nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.accepted:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *listener) Addr() net.Addr { return l.addr }
