package proxy

import (
	"io"
	"net"

	"github.com/onceover-dev/onceover/faults/wire"
)

// Alive reports whether the instance has not been cut off.
func (l *Link) Alive() bool {
	select {
	case <-l.gone:
		return false
	default:
		return true
	}
}

// A Gate is one instance's listener for a dependency or a stub.
type Gate struct {
	net.Listener
	Link *Link
}

// Next returns a connection that is under the instance's byte faults. It reads
// ahead, which shows a client that hangs up while its request is held.
func (g Gate) Next() (*wire.PipeEnd, error) {
	for {
		socket, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if !g.Link.Alive() {
			_ = socket.Close()
			continue
		}
		theirs, ours := wire.Pipe(socket.LocalAddr())
		Splice(g.Link.carry(theirs), socket)
		return ours, nil
	}
}

// Accept is Next for an HTTP server.
func (g Gate) Accept() (net.Conn, error) { return g.Next() }

// Splice copies both ways until either side ends. How it ended is the proxy's to record.
func Splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pour(a, b)
	go pour(b, a)
}
