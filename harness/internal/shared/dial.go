package shared

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/onceover-dev/onceover/faults/wire"
)

// dial returns a socket that is ready for requests. A client's own library
// cannot carry them, since it chooses versions and shares connections.
func (s Site) dial(address string) (socket net.Conn, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	if s.TLS != nil {
		socket, err = (&tls.Dialer{Config: s.TLS}).DialContext(ctx, "tcp", address)
	} else {
		socket, err = new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	if err != nil || s.SASL == nil {
		return socket, err
	}
	deadline, _ := ctx.Deadline()
	_ = socket.SetDeadline(deadline)
	if err := authenticate(ctx, wire.NewConn(socket), s.SASL, address); err != nil {
		_ = socket.Close()
		return nil, fmt.Errorf("logging in: %w", err)
	}
	return socket, nil
}

func authenticate(ctx context.Context, conn wire.Conn, mechanism sasl.Mechanism, address string) error {
	agreed, err := wire.Call[*kmsg.SASLHandshakeResponse](conn, &kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism.Name()})
	if err != nil {
		return err
	}
	if err := kerr.ErrorForCode(agreed.ErrorCode); err != nil {
		return err
	}
	session, message, err := mechanism.Authenticate(ctx, address)
	for done := false; err == nil && (!done || len(message) > 0); {
		var reply *kmsg.SASLAuthenticateResponse
		if reply, err = wire.Call[*kmsg.SASLAuthenticateResponse](conn, &kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: message}); err != nil {
			break
		}
		if err = kerr.ErrorForCode(reply.ErrorCode); err != nil || done {
			break
		}
		done, message, err = session.Challenge(reply.SASLAuthBytes)
	}
	return err
}
