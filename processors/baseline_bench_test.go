//go:build synctests

package processors_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/faults/proxy"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/properties/history"
)

const (
	baselineSeeds = 5
	baselineTries = 600
	// oneWay is the network's delay. The virtual one has none, and a random
	// moment would then never fall inside a request.
	oneWay = 500 * time.Microsecond
)

// A stretch is a length of a run in which a kill, or a cut, has one effect.
type stretch struct {
	length    time.Duration
	kill, cut *faults.Fault
}

// timeline lays out a fault-free run from its first wave to its healing.
func timeline(h *history.History) (stretches []stretch) {
	steps := h.Steps[slices.IndexFunc(h.Steps, func(s history.Step) bool { return s.Class == history.Wave }):]
	previous := steps[0].At
	for _, step := range steps[:slices.IndexFunc(steps, func(s history.Step) bool { return s.Class == history.Heal })] {
		at := func(kind string, when proxy.Phase) *faults.Fault {
			if fault := (faults.Fault{Kind: kind, When: when, Step: step.Class, N: step.N}); fault.Validate() == nil {
				return &fault
			}
			return nil
		}
		// A kill between two steps is, from outside, a kill just before the second.
		if next := cmp.Or(at("crash", proxy.Before), at("crash", proxy.During), at("crash", proxy.At)); next != nil {
			stretches = append(stretches, stretch{step.At - previous, next, nil})
			previous = step.At
		}
		if during := at("crash", proxy.During); during != nil {
			stretches = append(stretches,
				stretch{oneWay, cmp.Or(at("crash", proxy.Before), during), at("request-lost", proxy.Before)},
				stretch{oneWay, during, at("reply-lost", proxy.During)})
		}
	}
	return stretches
}

func atRandom(stretches []stretch, random *rand.Rand) *faults.Fault {
	var total time.Duration
	for _, s := range stretches {
		total += s.length
	}
	moment := time.Duration(random.Int64N(int64(total)))
	for _, s := range stretches {
		if moment -= s.length; moment < 0 {
			return []*faults.Fault{s.kill, s.cut}[random.IntN(2)]
		}
	}
	return nil
}

// quietT ends its goroutine on a failure, as a test does.
type quietT struct{ violated bool }

func (*quietT) Helper() {}

func (q *quietT) Fatalf(format string, args ...any) {
	q.violated = strings.Contains(fmt.Sprintf(format, args...), "is violated")
	runtime.Goexit()
}

// randomly counts the scenarios to the first violation, or returns 0.
func randomly(b *testing.B, spec harness.Spec, seed int) int {
	const triesPerDraw = 20
	rig, random := harness.NewRig(b, spec), rand.New(rand.NewPCG(uint64(seed), 0))
	var scenario harness.Scenario
	var stretches []stretch
	for try := range baselineTries {
		if try%triesPerDraw == 0 {
			scenario = rig.Scenarios().Example(seed*baselineTries + try)
			scenario.Faults = nil
			stretches = timeline(rig.Check(b, scenario))
		}
		fault := atRandom(stretches, random)
		if fault == nil {
			continue // a cut of idle connections
		}
		scenario.Faults = []faults.Fault{*fault}
		var t quietT
		var run sync.WaitGroup
		run.Go(func() { rig.Check(&t, scenario) })
		if run.Wait(); t.violated {
			return try + 1
		}
	}
	return 0
}

// medianTries is 0 unless most seeds find the mistake.
func medianTries(tries func(seed int) int) int {
	var all []int
	for seed := range baselineSeeds {
		all = append(all, cmp.Or(tries(seed+1), math.MaxInt))
	}
	slices.Sort(all)
	return all[baselineSeeds/2] % math.MaxInt
}

// BenchmarkAgainstRandomMoments sets the search beside a kill or a cut at a random moment.
func BenchmarkAgainstRandomMoments(b *testing.B) {
	var ours, theirs, both, logRatios float64
	var table strings.Builder
	for _, p := range processors.All() {
		if !strings.HasPrefix(p.Name, "mistake/") {
			continue
		}
		searched := medianTries(func(seed int) int {
			p.Seed, p.Workers = uint64(seed), 1
			result := explored(b, p.Spec)
			return result.Scenarios * len(result.Violations)
		})
		chanced := medianTries(func(seed int) int { return randomly(b, p.Spec, seed) })
		fmt.Fprintf(&table, "\n%-45s %4d %4d", p.Name, searched, chanced)
		ours, theirs = ours+float64(min(searched, 1)), theirs+float64(min(chanced, 1))
		if searched > 0 && chanced > 0 {
			both, logRatios = both+1, logRatios+math.Log(float64(chanced)/float64(searched))
		}
	}
	fmt.Printf("scenarios to the first violation, searching and at random (0: not found)%s\n", &table)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "found")
	b.ReportMetric(theirs, "found-at-random")
	b.ReportMetric(math.Exp(logRatios/both), "times-fewer")
}
