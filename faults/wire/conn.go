package wire

import (
	"fmt"
	"net"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Conn is a connection to one broker. Like Kafka, it serves one request at
// a time.
type Conn interface {
	// RoundTrip returns a nil reply for a request that expects none.
	RoundTrip(*Request) (*Response, error)
	Close() error
}

type streamConn struct{ net.Conn }

// NewConn speaks Kafka's framing over a stream.
func NewConn(stream net.Conn) Conn { return streamConn{stream} }

func (c streamConn) RoundTrip(request *Request) (*Response, error) {
	if _, err := c.Write(request.Frame); err != nil || !request.ExpectsReply() {
		return nil, err
	}
	frame, err := readFrame(c)
	if err != nil {
		return nil, err
	}
	return &Response{Frame: frame, request: request}, nil
}

// Call sends a request of the harness's own and decodes its reply.
func Call[R kmsg.Response](conn Conn, msg kmsg.Request) (R, error) {
	response, err := conn.RoundTrip(NewRequest(msg))
	reply, ok := response.Msg().(R)
	if err == nil && !ok {
		err = fmt.Errorf("unreadable reply to %s", kmsg.NameForKey(msg.Key()))
	}
	return reply, err
}
