package toxiproxy_test

import (
	"context"
	"net"
	"testing"
	"time"

	shopify "github.com/Shopify/toxiproxy/v2"
	"github.com/rs/zerolog"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/faults/wire"
)

const passed = 200_000

// A relay stands before a broker, and returns its own address.
type relay func(b *testing.B, broker string) (address string, stop func())

func throughToxiproxy(b *testing.B, broker string) (string, func()) {
	toxic := shopify.NewProxy(shopify.NewServer(shopify.NewMetricsContainer(nil), zerolog.Nop()), "plain", "127.0.0.1:0", broker)
	if err := toxic.Start(); err != nil {
		b.Fatal(err)
	}
	return toxic.Listen, toxic.Stop
}

// throughOurs has sockets on both sides, as for a command on real brokers.
func throughOurs(b *testing.B, broker string) (string, func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	recorder := proxy.New(proxy.Config{Intercept: func(*proxy.Exchange, proxy.Phase) {}, Dial: func(int32) (wire.Conn, error) {
		socket, err := net.Dial("tcp", broker)
		return wire.NewConn(socket), err
	}})
	link := recorder.NewLink(0)
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			inner, _ := link.Connect(0, listener.Addr())
			proxy.Splice(inner, socket)
		}
	}()
	return listener.Addr().String(), func() {
		recorded := 0
		for _, step := range recorder.Steps() {
			recorded += len(step.Records)
		}
		if _ = listener.Close(); recorded != passed {
			b.Fatalf("%d records were recorded", recorded)
		}
	}
}

// pass writes records of 100 bytes through a relay, and reads them back through it.
func pass(b *testing.B, through relay) time.Duration {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "t"))
	defer cluster.Close()
	address, stop := through(b, cluster.ListenAddrs()[0])
	defer stop()
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics("t"), kgo.DisableClientMetrics(), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.Dialer(func(context.Context, string, string) (net.Conn, error) { return net.Dial("tcp", address) }))
	if err != nil {
		b.Fatal(err)
	}
	defer client.Close()
	began, value := time.Now(), make([]byte, 100)
	for range passed {
		client.Produce(b.Context(), &kgo.Record{Topic: "t", Value: value}, nil)
	}
	for read := 0; read < passed; {
		read += client.PollFetches(b.Context()).NumRecords()
	}
	return time.Since(began)
}

// BenchmarkRecording has our proxy, which records, and Toxiproxy with no toxics take turns.
func BenchmarkRecording(b *testing.B) {
	var ours, theirs time.Duration
	for b.Loop() {
		ours += pass(b, throughOurs)
		theirs += pass(b, throughToxiproxy)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(b.N*passed)/ours.Seconds(), "ours-records/s")
	b.ReportMetric(float64(b.N*passed)/theirs.Seconds(), "toxiproxy-records/s")
	b.ReportMetric(theirs.Seconds()/ours.Seconds(), "ours/toxiproxy")
}
