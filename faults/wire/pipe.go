package wire

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// Pipe returns the two ends of an in-memory connection. Unlike net.Pipe it
// buffers as a socket does, so clients can pipeline, and a write never waits.
func Pipe(addr net.Addr) (client, server *PipeEnd) {
	up, down := newStream(), newStream()
	return &PipeEnd{in: down, out: up, addr: addr}, &PipeEnd{in: up, out: down, addr: addr}
}

type stream struct {
	mu           sync.Mutex
	changed      sync.Cond
	data         net.Buffers
	deadline     time.Time
	readerClosed bool
	writerClosed bool
	broken       bool // a write has found the reader gone
}

func newStream() *stream {
	s := new(stream)
	s.changed.L = &s.mu
	return s
}

func (s *stream) update(change func()) {
	s.mu.Lock()
	change()
	s.mu.Unlock()
	s.changed.Broadcast()
}

func (s *stream) wake() { s.update(func() {}) }

// A PipeEnd is one end of a Pipe.
type PipeEnd struct {
	in, out *stream
	addr    net.Addr
}

// Clients decide whether to retry by the error's type, so it matches a socket's.
func (p *PipeEnd) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "tcp", Addr: p.addr, Err: err}
}

// await returns with the stream locked, once there is data or an error.
func (p *PipeEnd) await() error {
	s := p.in
	for s.mu.Lock(); ; {
		switch {
		case s.readerClosed:
			return p.failure("read", net.ErrClosed)
		case len(s.data) > 0:
			return nil
		case s.writerClosed:
			return io.EOF
		case s.deadline.IsZero():
			s.changed.Wait()
		case time.Until(s.deadline) <= 0:
			return p.failure("read", os.ErrDeadlineExceeded)
		default:
			timer := time.AfterFunc(time.Until(s.deadline), s.wake)
			s.changed.Wait()
			timer.Stop()
		}
	}
}

func (p *PipeEnd) Read(into []byte) (n int, err error) {
	if err = p.await(); err == nil {
		n, _ = p.in.data.Read(into) // its EOF only says that it is empty for now
	}
	p.in.mu.Unlock()
	return n, err
}

// WriteTo passes on whole frames, where io.Copy would copy them piece by piece.
func (p *PipeEnd) WriteTo(to io.Writer) (total int64, err error) {
	for err == nil {
		var data net.Buffers
		if err = p.await(); err == nil {
			data, p.in.data = p.in.data, nil
		}
		p.in.mu.Unlock()
		if errors.Is(err, io.EOF) {
			return total, nil
		}
		n, writeErr := data.WriteTo(to)
		total, err = total+n, cmp.Or(err, writeErr)
	}
	return total, err
}

// Write to a peer that has gone succeeds and is lost, as a socket's first does.
func (p *PipeEnd) Write(data []byte) (n int, err error) {
	if err = p.Hand(bytes.Clone(data)); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Hand is Write without a copy, for data that nobody will change.
func (p *PipeEnd) Hand(data []byte) (err error) {
	p.out.update(func() {
		switch {
		case p.out.writerClosed:
			err = p.failure("write", net.ErrClosed)
		case p.out.broken:
			err = p.failure("write", syscall.EPIPE)
		case p.out.readerClosed:
			p.out.broken = true
		case len(data) > 0:
			p.out.data = append(p.out.data, data)
		}
	})
	return err
}

// HungUp reports whether the other end has been closed.
func (p *PipeEnd) HungUp() bool {
	p.out.mu.Lock()
	defer p.out.mu.Unlock()
	return p.out.readerClosed
}

func (p *PipeEnd) Close() error {
	p.in.update(func() { p.in.readerClosed = true })
	p.out.update(func() { p.out.writerClosed = true })
	return nil
}

func (p *PipeEnd) SetReadDeadline(deadline time.Time) error {
	p.in.update(func() { p.in.deadline = deadline })
	return nil
}

func (p *PipeEnd) SetDeadline(deadline time.Time) error { return p.SetReadDeadline(deadline) }
func (*PipeEnd) SetWriteDeadline(time.Time) error       { return nil }
func (p *PipeEnd) LocalAddr() net.Addr                  { return p.addr }
func (p *PipeEnd) RemoteAddr() net.Addr                 { return p.addr }
