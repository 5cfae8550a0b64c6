package existing_test

import (
	"bytes"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/onceover-dev/onceover/faults/wire"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/harness/existing"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/processors/uppercase"
	"github.com/onceover-dev/onceover/properties/history"
)

// The broker has a quota on fetches and a limit on batches, and compresses with zstd.
func TestAStrictBrokerChangesNoVerdict(t *testing.T) {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	defer fake.Close()
	var looks atomic.Int32
	fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		switch request := request.(type) {
		case *kmsg.FetchRequest:
			reply := request.ResponseKind().(*kmsg.FetchResponse)
			if reply.ThrottleMillis = 1; request.Version < 10 {
				t.Errorf("Fetch v%d cannot read zstd", request.Version)
			}
			return reply, nil, request.MaxWaitMillis == 0 && looks.Add(1)%2 == 1
		case *kmsg.ProduceRequest:
			return wire.Refuse(request, kerr.MessageTooLarge.Code), nil, len(request.Topics[0].Partitions[0].Records) > 1<<20
		}
		return nil, nil, false
	})

	processor, err := processors.Named("uppercase/exactly-once")
	if err != nil {
		t.Fatal(err)
	}
	spec := processor.Spec
	spec.Instances, spec.Cluster = 1, existing.New(existing.Config{Seeds: fake.ListenAddrs()})
	var events []harness.Record
	for i := range 12 {
		trace := history.Header{Key: "trace", Value: bytes.Repeat([]byte("t"), 100<<10)}
		events = append(events, harness.Record{Value: []byte(strings.Repeat("a", i+1)), Headers: []history.Header{trace}})
	}
	h := harness.NewRig(t, spec).Check(t, harness.Scenario{Events: events})
	if err := spec.Cluster.Close(); err != nil || len(h.Output[uppercase.Output]) != len(events) || looks.Load() == 0 {
		t.Errorf("got %d outputs after %d looks: %v", len(h.Output[uppercase.Output]), looks.Load(), err)
	}
}
