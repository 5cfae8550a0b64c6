// Package toxiproxy adds faults of single bytes: latency, bandwidth, slicing,
// reset, black-hole and frame-cut. It runs Toxiproxy as a library, on loopback.
//
//	spec.Toxiproxy = toxiproxy.Embed
package toxiproxy

import (
	"bytes"
	"context"
	"encoding/json"
	"net"
	"sync"
	"sync/atomic"
	"time"

	shopify "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"

	"github.com/onceover-dev/onceover/faults/proxy"
)

const loopback = "127.0.0.1:0"

// A carrier is one Toxiproxy proxy, with a listener behind it that leads back to us.
type carrier struct {
	toxic  *shopify.Proxy
	behind *net.TCPListener
	// pairing makes the next connection accepted the one that was just dialled.
	pairing  sync.Mutex
	poisoned atomic.Bool
}

// Embed is the value for the Toxiproxy field of a spec.
func Embed() (proxy.Carrier, error) {
	behind, err := net.Listen("tcp", loopback)
	if err != nil {
		return nil, err
	}
	server := shopify.NewServer(shopify.NewMetricsContainer(nil), zerolog.Nop())
	c := &carrier{toxic: shopify.NewProxy(server, "onceover", loopback, behind.Addr().String()), behind: behind.(*net.TCPListener)}
	if err := c.toxic.Start(); err != nil {
		_ = behind.Close()
		return nil, err
	}
	return c, nil
}

func (c *carrier) Close() {
	c.pairing.Lock()
	defer c.pairing.Unlock()
	c.toxic.Stop()
	_ = c.behind.Close()
}

func (c *carrier) Carry(conn net.Conn) (net.Conn, error) {
	c.pairing.Lock()
	defer c.pairing.Unlock()
	// This fails once the carrier is closed, when its port may be another's.
	if err := c.behind.SetDeadline(time.Now().Add(10 * time.Second)); err != nil {
		return nil, err
	}
	front, err := net.Dial("tcp", c.toxic.Listen)
	if err != nil {
		return nil, err
	}
	back, err := c.behind.Accept()
	if err != nil {
		_ = front.Close()
		return nil, err
	}
	proxy.Splice(back, conn)
	return front, nil
}

// Poison takes one toxic at a time: Toxiproxy can hang on changing a chain
// whose first toxic has closed it.
func (c *carrier) Poison(toxic proxy.Toxic) (cure func(), err error) {
	if c.poisoned.Swap(true) {
		return nil, proxy.ErrPoisoned
	}
	cure = func() {
		for _, stream := range []string{"upstream", "downstream"} {
			_ = c.toxic.Toxics.RemoveToxic(context.Background(), stream) // fails only for one that was not added
		}
		c.poisoned.Store(false)
	}
	for stream, wanted := range map[string]bool{"upstream": toxic.Requests, "downstream": toxic.Replies} {
		if !wanted {
			continue
		}
		spelt, _ := json.Marshal(map[string]any{"name": stream, "stream": stream, "type": toxic.Type, "attributes": toxic.Attributes})
		if _, err := c.toxic.Toxics.AddToxicJson(bytes.NewReader(spelt)); err != nil {
			cure()
			return nil, err
		}
	}
	return cure, nil
}
