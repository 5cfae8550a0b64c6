package processors_test

import (
	"testing"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

func explored(t testing.TB, spec harness.Spec) reports.Result {
	t.Helper()
	result, err := harness.Explore(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func violated(t *testing.T, spec harness.Spec, kind properties.Kind) reports.Violation {
	t.Helper()
	result := explored(t, spec)
	if result.Verdict != reports.Violated || result.Violations[0].Kind != kind {
		t.Fatalf("want %s, got\n%s", kind, result)
	}
	return result.Violations[0]
}

func TestFaultySpeedsAreCaughtAndShrunk(t *testing.T) {
	for _, name := range []string{"speed/auto-commit", "speed/no-commit", "speed/transactional-poison"} {
		for seed := range uint64(5) {
			p := named(t, name)
			p.Seed = seed
			if v := violated(t, p.Spec, p.Breaks); v.Events > 2 || len(v.Faults) > 1 || v.Explanation == "" {
				t.Errorf("%s, seed %d: %d events, faults %q, explanation %q", name, seed, v.Events, v.Faults, v.Explanation)
			}
		}
	}
}

func TestTransactionalSpeedHolds(t *testing.T) {
	spec := named(t, "speed/transactional").Spec
	spec.Cases = t.TempDir()
	if result := harness.Check(t, spec); result.Scenarios < 500 && !testing.Short() {
		t.Errorf("only %d scenarios were tried", result.Scenarios)
	}
}
