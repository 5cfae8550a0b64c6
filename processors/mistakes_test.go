//go:build synctests

package processors_test

import (
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors"
	"github.com/onceover-dev/onceover/reports"
)

const (
	maxCaseEvents = 5
	maxCaseFaults = 3
)

// explanations holds a phrase that the explanation of each mistake must contain.
var explanations = map[string]string{
	"01-auto-commit-ahead":             "committed before the output",
	"02-commit-before-flush":           "committed before the output",
	"03-produce-error-ignored":         "Writing the output failed",
	"04-weak-acks":                     "acks=all",
	"05-commit-past-unfinished":        "A later record finished first",
	"06-failed-record-skipped":         "a later commit passed the record",
	"07-revoke-commits-polled":         "On revoke",
	"08-shutdown-drops-buffer":         "While shutting down",
	"09-commit-off-by-one":             "that offset plus one",
	"10-start-at-latest":               "auto.offset.reset=earliest",
	"11-retry-without-idempotence":     "without idempotence",
	"12-retry-reorders":                "one request in flight",
	"13-resend-after-timeout":          "outcome was unknown",
	"14-offsets-outside-transaction":   "Send the offsets to the transaction",
	"15-no-rewind-after-abort":         "After an abort, go back",
	"16-failed-commit-ignored":         "as if it had succeeded",
	"17-zombie-not-fenced":             "group metadata",
	"18-input-read-uncommitted":        "reads its input read_uncommitted",
	"19-state-kept-after-abort":        "state in memory kept its updates",
	"20-state-not-restored":            "with empty state",
	"21-stale-state-on-return":         "A partition came back",
	"22-changelog-outside-transaction": "outside the transaction",
	"23-restore-read-uncommitted":      "restored read_uncommitted",
	"24-seen-set-in-memory":            "a set in memory",
	"25-write-not-idempotent":          "Make the write idempotent",
	"26-stops-after-error":             "stayed alive and got no further",
}

// seedCount is how many seeds to try, from 1: ONCEOVER_SEEDS, or one.
func seedCount(t *testing.T) int {
	setting := os.Getenv("ONCEOVER_SEEDS")
	if setting == "" {
		return 1
	}
	n, err := strconv.Atoi(setting)
	if err != nil || n < 1 {
		t.Fatalf("ONCEOVER_SEEDS is %q: use a number from 1", setting)
	}
	return n
}

// eachMistake runs a subtest for the processor of each mistake in a family.
func eachMistake(t *testing.T, family string, test func(t *testing.T, p processors.Processor, phrase string)) {
	found := 0
	for _, p := range processors.All() {
		if name, ok := strings.CutPrefix(p.Name, family+"/"); ok {
			if explanations[name] == "" {
				t.Fatalf("%s has no phrase to look for", p.Name)
			}
			found++
			t.Run(name, func(t *testing.T) { test(t, p, explanations[name]) })
		}
	}
	if found != len(explanations) {
		t.Errorf("the catalog has %d processors under %s/, want %d", found, family, len(explanations))
	}
}

func exploreSeed(t *testing.T, spec harness.Spec, seed int) reports.Result {
	t.Helper()
	spec.Seed = uint64(seed)
	result, err := harness.Explore(t.Context(), spec)
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	return result
}

func TestMistakesAreCaught(t *testing.T) {
	seeds := seedCount(t)
	eachMistake(t, "mistake", func(t *testing.T, p processors.Processor, phrase string) {
		var caught, events, faults int
		var seconds []float64
		for seed := 1; seed <= seeds; seed++ {
			result := exploreSeed(t, p.Spec, seed)
			seconds = append(seconds, result.Seconds)
			if result.Verdict != reports.Violated {
				t.Logf("seed %d: %s %s", seed, result.Verdict, result.Reason)
				continue
			}
			v := result.Violations[0]
			events, faults = max(events, v.Events), max(faults, len(v.Faults))
			switch {
			case v.Kind != p.Breaks:
				t.Errorf("seed %d: %s under %q, want %s", seed, v.Kind, v.Faults, p.Breaks)
			case v.Events > maxCaseEvents || len(v.Faults) > maxCaseFaults:
				t.Logf("seed %d: shrunk only to %d events and %q", seed, v.Events, v.Faults)
			case !strings.Contains(v.Explanation, phrase):
				t.Logf("seed %d: under %q the explanation lacks %q: %q", seed, v.Faults, phrase, v.Explanation)
			default:
				caught++
			}
		}
		slices.Sort(seconds)
		t.Logf("caught %d of %d, median %.2fs, at most %d events and %d faults", caught, seeds, seconds[seeds/2], events, faults)
		if caught*20 < seeds*19 {
			t.Errorf("want it caught, shrunk and explained for 19 seeds in 20")
		}
	})
}

func TestMistakesNeedAFault(t *testing.T) {
	eachMistake(t, "mistake", func(t *testing.T, p processors.Processor, _ string) {
		p.Faults, p.Instances = []string{"none"}, 1
		wantHolds(t, p.Spec)
	})
}

func TestTwinsHold(t *testing.T) {
	// Without their mistakes, the processors of one design are the same program.
	type design struct {
		code   uintptr
		output string
	}
	checked := map[design]string{}
	eachMistake(t, "fixed", func(t *testing.T, p processors.Processor, _ string) {
		d := design{reflect.ValueOf(p.Run).Pointer(), p.Outputs[0].Name}
		if same := checked[d]; same != "" {
			t.Skipf("the same as %s", same)
		}
		checked[d] = p.Name
		wantHolds(t, p.Spec)
	})
}

func wantHolds(t *testing.T, spec harness.Spec) {
	t.Helper()
	for seed := range seedCount(t) {
		if result := exploreSeed(t, spec, seed+1); result.Verdict != reports.Holds {
			t.Errorf("seed %d: %s %s", result.Seed, result.Verdict, result.Reason)
			for _, v := range result.Violations {
				t.Logf("%s under %q: %q", v.Summary, v.Faults, v.Findings)
			}
		}
	}
}
