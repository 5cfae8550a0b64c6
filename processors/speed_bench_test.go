package processors_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/speed"
)

const benchEvents = 20

func benchMovements() (events []harness.Record) {
	for i := range benchEvents {
		events = append(events, harness.Record{Partition: int32(i % 2), Value: fmt.Appendf(nil, `{"distance":%d,"time":1}`, i+1)})
	}
	return events
}

type dialFunc = func(context.Context, string, string) (net.Conn, error)

// cuttable is the least that a test needs to crash a client abruptly.
type cuttable struct {
	dial  dialFunc
	mu    sync.Mutex
	conns []net.Conn
	dead  bool
}

func (c *cuttable) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := c.dial(ctx, network, address)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns = append(c.conns, conn); c.dead && err == nil {
		return nil, errors.Join(errors.New("crashed"), conn.Close())
	}
	return conn, err
}

func (c *cuttable) cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dead = true
	for _, conn := range c.conns {
		if conn != nil {
			_ = conn.Close()
		}
	}
}

// crashByHand is the scenario with only a client and kfake: 20 events, and a
// crash before the tenth end-txn. It returns how many speeds arrived.
func crashByHand(dial dialFunc, opts ...kfake.Opt) int {
	versions := kversion.Stable() // without telemetry, as in the harness
	versions.SetMaxKeyVersion(int16(kmsg.GetTelemetrySubscriptions), -1)
	cluster := kfake.MustCluster(append(opts, kfake.SeedTopics(2, speed.Input, speed.Output), kfake.MaxVersions(versions))...)
	defer cluster.Close()
	seeds := kgo.SeedBrokers(cluster.ListenAddrs()...)
	ctx, cancel := context.WithCancel(context.Background())
	var lives sync.WaitGroup
	defer lives.Wait()
	defer cancel()

	first := &cuttable{dial: dial}
	firstCtx, crash := context.WithCancel(ctx)
	ends := 0
	cluster.ControlKey(int16(kmsg.EndTxn), func(kmsg.Request) (kmsg.Response, error, bool) {
		if ends++; ends < benchEvents/2 {
			return nil, nil, false
		}
		first.cut()
		crash()
		return nil, errors.New("crashed"), true
	})
	lives.Go(func() { _ = speed.Transactional(firstCtx, 0, seeds, kgo.Dialer(first.Dial), kgo.WithContext(firstCtx)) })
	lives.Go(func() {
		<-firstCtx.Done()
		_ = speed.Transactional(ctx, 0, seeds, kgo.Dialer(dial))
	})

	client, _ := kgo.NewClient(seeds, kgo.Dialer(dial), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ConsumeTopics(speed.Output), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	defer client.Close()
	for _, event := range benchMovements() {
		client.Produce(ctx, &kgo.Record{Topic: speed.Input, Partition: event.Partition, Value: event.Value}, nil)
	}
	arrived := 0
	for arrived < benchEvents {
		arrived += client.PollFetches(ctx).NumRecords()
	}
	return arrived
}

// BenchmarkOneCrash times one scenario three ways. The first two take turns, so
// that a busy machine slows both.
func BenchmarkOneCrash(b *testing.B) {
	rig := harness.NewRig(b, named(b, "speed/transactional").Spec)
	scenario := harness.Scenario{Events: benchMovements(), Faults: faults.MustParse("crash before end-txn 10")}
	rig.Check(b, scenario)
	timed := func(total *time.Duration, run func() int) {
		began := time.Now()
		if arrived := run(); arrived != benchEvents {
			b.Fatalf("%d speeds arrived", arrived)
		}
		*total += time.Since(began)
	}

	var harnessed, bare, byHand time.Duration
	for b.Loop() {
		timed(&harnessed, func() int { return len(rig.Check(b, scenario).Output[speed.Output]) })
		timed(&bare, func() (arrived int) {
			synctest.Test(new(testing.T), func(*testing.T) {
				var network kfake.VirtualNetwork
				arrived = crashByHand(network.DialContext, kfake.ListenFn(network.Listen), kfake.Ports(1, 2, 3))
				time.Sleep(time.Minute) // for the clients' goroutines to end
			})
			return arrived
		})
	}
	timed(&byHand, func() int { return crashByHand(new(net.Dialer).DialContext) })

	each := func(total time.Duration) float64 { return total.Seconds() * 1000 / float64(b.N) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each(harnessed), "harness-ms")
	b.ReportMetric(each(bare), "bare-ms")
	b.ReportMetric(byHand.Seconds(), "by-hand-s")
	b.ReportMetric(each(harnessed)/each(bare), "harness/bare")
	b.ReportMetric(byHand.Seconds()*1000/each(harnessed), "by-hand/harness")
}

func BenchmarkDefaultCheck(b *testing.B) {
	scenarios := 0
	for b.Loop() {
		scenarios += explored(b, named(b, "speed/transactional").Spec).Scenarios
	}
	b.ReportMetric(float64(scenarios)/float64(b.N), "scenarios/op")
}
