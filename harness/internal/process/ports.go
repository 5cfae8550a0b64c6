package process

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// Ports for instances come from below the range that systems hand out, or one
// of our own listeners could take a port before the instance has bound it.
const (
	lowestPort = 15_000
	portCount  = 15_000
)

var (
	firstPort  = rand.IntN(portCount) // so that checks in other processes seldom meet
	portsTaken atomic.Int64
)

// FreePort returns a loopback port that the system will not hand to another meanwhile.
func FreePort() (port int, err error) {
	for range 100 {
		port = lowestPort + (firstPort+int(portsTaken.Add(1)))%portCount
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}
