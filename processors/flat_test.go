//go:build synctests

package processors_test

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/reports"
)

// ONCEOVER_FLAT is a number of scenarios.
func TestMemoryAndGoroutinesStayFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("takes several seconds")
	}
	const parts, slackBytes, slackGoroutines = 10, 2 << 20, 20
	spec := named(t, "uppercase/at-least-once").Spec
	spec.Scenarios, _ = strconv.Atoi(os.Getenv("ONCEOVER_FLAT"))
	spec.Scenarios, spec.Workers, spec.Results = cmp.Or(spec.Scenarios, 800), 1, t.TempDir()
	var heap []uint64
	var goroutines []int
	stride := spec.Scenarios / parts
	spec.Progress = func(done, _ int) {
		// With one worker, nothing is under way now.
		if done%stride == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // the second empties the pools
			runtime.ReadMemStats(&stats)
			heap, goroutines = append(heap, stats.HeapAlloc), append(goroutines, runtime.NumGoroutine())
			t.Logf("%d scenarios: %d KiB live, %d goroutines", done, stats.HeapAlloc>>10, runtime.NumGoroutine())
		}
	}
	run, err := harness.Chaos(t.Context(), harness.Plan{}, spec)
	if err != nil || run.Verdict != reports.Holds || len(heap) < parts {
		t.Fatalf("%v\n%s", err, run)
	}
	t.Logf("%d of them on the real clock; notices: %v", run.Results[0].RealClock, run.Results[0].Notices)
	if slices.Max(heap) > heap[0]+slackBytes || slices.Max(goroutines) > goroutines[0]+slackGoroutines {
		t.Errorf("bytes grew as %v, and goroutines as %v", heap, goroutines)
	}
}
