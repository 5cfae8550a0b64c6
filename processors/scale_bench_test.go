package processors_test

import (
	"bytes"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
)

// BenchmarkWorkers has a default check with one worker and one with two take turns.
func BenchmarkWorkers(b *testing.B) {
	var seconds [2]float64
	for b.Loop() {
		for i := range seconds {
			spec := named(b, "speed/transactional").Spec
			spec.Workers = i + 1
			seconds[i] += explored(b, spec).Seconds
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds[1]/float64(b.N), "two-workers-s")
	b.ReportMetric(seconds[0]/seconds[1], "two/one")
}

type load struct{ events, partitions, bytes int }

// cost plays a scenario with one crash, and returns the seconds and the bytes allocated for each play.
func (l load) cost(b *testing.B, processor string) (seconds, allocated float64) {
	spec := named(b, processor).Spec
	spec.Partitions, spec.Instances = l.partitions, 1
	scenario := harness.Scenario{Faults: faults.MustParse("crash before end-txn 1")}
	for i := range l.events {
		// The dots part words, so that a large value is no large key.
		value := append(fmt.Appendf(nil, "w%d line%d", i%50, i%1000), bytes.Repeat([]byte{'.'}, l.bytes)...)
		scenario.Events = append(scenario.Events, harness.Record{Partition: int32(i % l.partitions), Key: fmt.Append(nil, i%100), Value: value})
	}
	rig := harness.NewRig(b, spec)
	rig.Check(b, harness.Scenario{Events: scenario.Events[:1]})
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	plays, began := 0.0, time.Now()
	for ; time.Since(began) < time.Second/2; plays++ {
		rig.Check(b, scenario)
	}
	took := time.Since(began)
	runtime.ReadMemStats(&after)
	return took.Seconds() / plays, float64(after.TotalAlloc-before.TotalAlloc) / plays
}

// BenchmarkSizes compares each load of a series with the one before it.
func BenchmarkSizes(b *testing.B) {
	for _, processor := range []string{"uppercase/exactly-once", "wordcount/exactly-once"} {
		for _, series := range [][]load{
			{{1, 2, 0}, {20, 2, 0}, {1000, 2, 0}, {10_000, 2, 0}, {100_000, 2, 0}},
			{{1000, 1, 0}, {1000, 8, 0}, {1000, 64, 0}},
			{{20, 2, 10_000}, {20, 2, 100_000}, {20, 2, 990_000}},
		} {
			var lastSeconds, lastAllocated float64
			for _, l := range series {
				b.Run(fmt.Sprintf("%s/events=%d,partitions=%d,padding=%d", processor, l.events, l.partitions, l.bytes), func(b *testing.B) {
					for b.Loop() {
						seconds, allocated := l.cost(b, processor)
						b.ReportMetric(0, "ns/op")
						b.ReportMetric(seconds*1000, "ms")
						if b.ReportMetric(allocated/1e6, "MB"); lastSeconds > 0 {
							b.ReportMetric(seconds/lastSeconds, "x-time")
							b.ReportMetric(allocated/lastAllocated, "x-memory")
						}
						lastSeconds, lastAllocated = seconds, allocated
					}
				})
			}
		}
	}
}
