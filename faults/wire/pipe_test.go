package wire_test

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onceover-dev/onceover/faults/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(to io.Writer, text string) error {
	_, err := io.WriteString(to, text)
	return err
}

func TestPipeKeepsWhatWasWrittenBeforeClose(t *testing.T) {
	client, server := wire.Pipe(nil)
	must(t, errors.Join(write(client, "one"), write(client, "two")))
	if server.HungUp() {
		t.Error("hung up before the close")
	}
	must(t, client.Close())
	if got, err := io.ReadAll(server); string(got) != "onetwo" || err != nil || !server.HungUp() {
		t.Errorf("got %q, %v, hung up: %t", got, err, server.HungUp())
	}
}

func TestPipeWritesFailAsASocketsDo(t *testing.T) {
	client, server := wire.Pipe(nil)
	must(t, errors.Join(server.Close(), write(client, "lost")))
	if err := write(client, "again"); !errors.Is(err, syscall.EPIPE) {
		t.Errorf("to a peer that has gone: %v", err)
	}
	if err := write(server, "closed"); !errors.Is(err, net.ErrClosed) {
		t.Errorf("after close: %v", err)
	}
}

func TestPipeWakesAWaitingReader(t *testing.T) {
	for name, c := range map[string]struct {
		act   func(own, peer net.Conn) error
		want  error
		after time.Duration
	}{
		"data":       {func(_, peer net.Conn) error { return write(peer, "x") }, nil, 0},
		"own close":  {func(own, _ net.Conn) error { return own.Close() }, net.ErrClosed, 0},
		"peer close": {func(_, peer net.Conn) error { return peer.Close() }, io.EOF, 0},
		"deadline":   {func(_, _ net.Conn) error { return nil }, os.ErrDeadlineExceeded, time.Minute},
		"sooner":     {func(own, _ net.Conn) error { return own.SetReadDeadline(time.Now()) }, os.ErrDeadlineExceeded, 0},
		"later":      {func(own, _ net.Conn) error { return own.SetDeadline(time.Now().Add(time.Hour)) }, os.ErrDeadlineExceeded, time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			own, peer := wire.Pipe(nil)
			start, done := time.Now(), make(chan error)
			must(t, own.SetReadDeadline(start.Add(time.Minute)))
			go func() {
				_, err := own.Read(make([]byte, 1))
				done <- err
			}()
			synctest.Wait()
			must(t, c.act(own, peer))
			if err := <-done; !errors.Is(err, c.want) || os.IsTimeout(err) != errors.Is(c.want, os.ErrDeadlineExceeded) || time.Since(start) != c.after {
				t.Errorf("%s: got %v after %v", name, err, time.Since(start))
			}
		})
	}
}
