package proxy

import (
	"net"

	"github.com/onceover-dev/onceover/faults/wire"
)

// Advertise gives the instance addresses of its own for the brokers, by index.
// Without it, a client on real sockets would leave the proxy after bootstrap.
// It must be called before the instance connects.
func (l *Link) Advertise(addrs []*net.TCPAddr) { l.advertised = addrs }

// readdress returns the reply with our addresses in the place of the brokers'.
// Every cluster gives its brokers the ports from 1 up, whatever their IDs.
func (l *Link) readdress(x *Exchange) *wire.Response {
	move := func(_ int32, host *string, port *int32) {
		if index := int(*port) - 1; index >= 0 && index < len(l.advertised) {
			*host, *port = l.advertised[index].IP.String(), int32(l.advertised[index].Port)
		}
	}
	if l.advertised == nil || !wire.Readdress(x.Response.Msg(), move) {
		return x.Response
	}
	return x.Request.Answer(x.Response.Msg())
}
