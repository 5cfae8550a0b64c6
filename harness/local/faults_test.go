//go:build unix

package local_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

func disturbed(h *history.History) bool {
	return slices.ContainsFunc(h.Steps, func(step history.Step) bool {
		return step.Fate == history.Unanswered || strings.HasPrefix(step.Error, "NOT_") || step.Error == "REQUEST_TIMED_OUT"
	})
}

func TestExactlyOnceSurvivesTheBrokers(t *testing.T) {
	needKafka(t)
	spellings := []string{"broker-kill before produce 2 with txn-coordinator", "leader-move before produce 2", "coordinator-move before end-txn 2"}
	if whole() {
		spellings = append(spellings, "broker-kill during produce 2", "broker-kill before produce 2 with group-coordinator for 2s",
			"broker-kill during end-txn 1", "broker-pause before produce 2 for 8s", "broker-restart at wave 1")
	}
	spec := named(t, "uppercase/exactly-once", three)
	spec.Instances = 1
	rig := harness.NewRig(t, spec)
	for _, spelling := range spellings {
		t.Run(spelling, func(t *testing.T) {
			h := rig.Check(t, harness.Scenario{Events: lines(), Faults: faults.MustParse(spelling)})
			if took := h.Steps[len(h.Steps)-1].At; !disturbed(h) && (!strings.Contains(spelling, "pause") || took < 8*time.Second) {
				t.Error("the processor noticed nothing")
			}
		})
	}
}

func TestCompactionReachesAChangelog(t *testing.T) {
	needKafka(t)
	spec := named(t, "wordcount/exactly-once", three)
	spec.Instances = 1
	firstRestored := func(h *history.History) int64 {
		for _, step := range h.Find(history.Fetch) {
			if span := step.Spans[0]; step.Instance == 2 && strings.Contains(span.Topic, "changelog") {
				return span.From
			}
		}
		return -1
	}
	events := lines()
	for i := range events {
		events[i].Value = []byte("word")
	}
	h := harness.NewRig(t, spec).Check(t, harness.Scenario{Events: events, Faults: faults.MustParse("compact at idle 2", "crash at idle 3")})
	if firstRestored(h) <= 0 {
		t.Error("the changelog was restored from its first record, which the cleaner should have taken")
	}
}

// An EndTxn that is held back ends the producer's next transaction, unless each has an epoch of its own.
// The crash then has the processor write again what was committed without its offsets.
func TestKafka17754(t *testing.T) {
	needKafka(t)
	for old, want := range map[bool]reports.Verdict{true: reports.Violated, false: reports.Holds} {
		scenario := harness.Scenario{Events: lines(), Faults: faults.MustParse("late before end-txn 1", "crash before end-txn 3"), OldTransactions: old}
		result, err := harness.Replay(t.Context(), named(t, "uppercase/exactly-once", three), harness.Case{Scenario: scenario})
		if err != nil || result.Verdict != want {
			t.Fatalf("old transactions %v: got %v\n%s", old, err, result)
		}
		if old && !strings.Contains(result.Violations[0].Explanation, "KAFKA-17754") {
			t.Error("the explanation does not name the cause")
		}
	}
}

// BenchmarkCrashOnLocal plays one crash on a started cluster, with dead time skipped and waited out.
func BenchmarkCrashOnLocal(b *testing.B) {
	needKafka(b)
	scenario := harness.Scenario{Events: lines(), Faults: faults.MustParse("crash before end-txn 2")}
	timed := func(noSkip bool, times int) float64 {
		spec := named(b, "uppercase/exactly-once", three)
		spec.NoSkip, spec.Instances = noSkip, 1
		rig := harness.NewRig(b, spec)
		rig.Check(b, harness.Scenario{Events: scenario.Events})
		began := time.Now()
		for range times {
			rig.Check(b, scenario)
		}
		return time.Since(began).Seconds() / float64(times)
	}
	for b.Loop() {
		skipped, waited := timed(false, 10), timed(true, 1)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(skipped, "skipped-s")
		b.ReportMetric(waited, "waited-s")
		b.ReportMetric(waited/skipped, "waited/skipped")
	}
}
