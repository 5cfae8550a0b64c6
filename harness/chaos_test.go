package harness_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/processors/delivery"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

// small is a spec whose essential faults are few, with its results in a folder.
func small(guarantee properties.Guarantee, loop delivery.Loop, dir string) harness.Spec {
	s := spec(guarantee, transforming(loop, upper))
	s.Name, s.Faults, s.Instances, s.Scenarios, s.Seed = "copier", []string{"crash", "reply-lost"}, 1, 60, 7
	s.Results, s.Cases = dir, harness.CasesDir(dir, s.Name)
	return s
}

func chaos(t *testing.T, plan harness.Plan, specs ...harness.Spec) reports.Run {
	t.Helper()
	run, err := harness.Chaos(t.Context(), plan, specs...)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func gather(t *testing.T, want reports.Verdict, dirs ...string) reports.Run {
	t.Helper()
	run, err := harness.Gather(dirs...)
	if err != nil || run.Verdict != want {
		t.Fatalf("want %s, got %v\n%s", want, err, run)
	}
	return run
}

func TestFourShardsCoverExactlyWhatOneRunDoes(t *testing.T) {
	for name, loop := range map[string]delivery.Loop{"plain": delivery.AtLeastOnce, "transactional": delivery.ExactlyOnce} {
		t.Run(name, func(t *testing.T) {
			s := spec(properties.AtLeastOnce, transforming(loop, upper))
			s.Scenarios, s.Seed = 1200, 11
			itinerary := func(s harness.Spec, index, of int) map[int]string {
				scenarios, err := harness.Itinerary(t.Context(), s, harness.Shard{Index: index, Of: of})
				if err != nil {
					t.Fatal(err)
				}
				return scenarios
			}
			whole, merged, played := itinerary(s, 1, 1), map[int]string{}, 0
			for index := 1; index <= 4; index++ {
				part := itinerary(s, index, 4)
				if maps.Copy(merged, part); len(part) < s.Scenarios/5 {
					t.Errorf("shard %d has only %d scenarios", index, len(part))
				}
				played += len(part)
			}
			if len(whole) != s.Scenarios || played != s.Scenarios || !maps.Equal(merged, whole) {
				t.Errorf("one run has %d scenarios, and the shards %d: equal is %v", len(whole), played, maps.Equal(merged, whole))
			}
			if distinct := len(slices.Compact(slices.Sorted(maps.Values(whole)))); distinct < s.Scenarios*95/100 {
				t.Errorf("only %d scenarios are distinct", distinct)
			}
			s.Scenarios = 1000
			for i, scenario := range itinerary(s, 1, 1) {
				if scenario != whole[i] {
					t.Fatalf("scenario %d depends on how many there are", i)
				}
			}
			if s.Seed++; itinerary(s, 1, 1)[999] == whole[999] {
				t.Error("scenario 999 does not depend on the seed")
			}
		})
	}
}

func TestShardsMergeAndAMissingOneIsNamed(t *testing.T) {
	var dirs []string
	for index := 1; index <= 4; index++ {
		dirs = append(dirs, t.TempDir())
		chaos(t, harness.Plan{Shard: harness.Shard{Index: index, Of: 4}}, small(properties.AtLeastOnce, delivery.AtLeastOnce, dirs[index-1]))
	}
	whole := chaos(t, harness.Plan{}, small(properties.AtLeastOnce, delivery.AtLeastOnce, t.TempDir()))
	merged := gather(t, reports.Holds, append(dirs, dirs[0])...)
	cells := func(run reports.Run) int { return len(run.Results[0].Tried) + len(run.Results[0].Untried) }
	if merged.Scenarios != 60 || whole.Scenarios != 60 || merged.Shards != 4 || cells(merged) != cells(whole) {
		t.Errorf("merged:\n%s\nwhole:\n%s", merged, whole)
	}
	short := gather(t, reports.Inconclusive, dirs[0], dirs[3])
	if mentions(t, short.String(), "shards 2/4, 3/4 are missing"); !slices.Equal(short.MissingShards, []int{2, 3}) {
		t.Errorf("missing: %v", short.MissingShards)
	}

	// A shard of the night before does not stand in for one of this night's.
	tonight := small(properties.AtLeastOnce, delivery.AtLeastOnce, dirs[0])
	tonight.Seed++
	chaos(t, harness.Plan{Shard: harness.Shard{Index: 2, Of: 4}}, tonight)
	if missing := gather(t, reports.Inconclusive, dirs[0]).MissingShards; !slices.Equal(missing, []int{1, 3, 4}) {
		t.Errorf("missing: %v", missing)
	}
}

func TestAViolationIsNewThenStillThereThenGone(t *testing.T) {
	clean, first, second := t.TempDir(), t.TempDir(), t.TempDir()
	chaos(t, harness.Plan{}, small(properties.ExactlyOnce, delivery.ExactlyOnce, clean))
	found := chaos(t, harness.Plan{Earlier: []string{clean}}, small(properties.ExactlyOnce, delivery.AtLeastOnce, first)).Results[0].Violations
	if len(found) != 1 || found[0].Kind != properties.Duplicated || found[0].Trend != reports.New || found[0].Seen < 2 || found[0].Events != 1 {
		t.Fatalf("want one new and shrunk violation that was seen often, got %+v", found)
	}

	// Its case brings it back at once, from wherever the folder has moved.
	moved := filepath.Join(t.TempDir(), "artifact")
	if err := os.Rename(first, moved); err != nil {
		t.Fatal(err)
	}
	brief := small(properties.ExactlyOnce, delivery.AtLeastOnce, second)
	brief.Scenarios = 1
	again := chaos(t, harness.Plan{Earlier: []string{moved}}, brief).Results[0].Violations
	if len(again) != 1 || again[0].Trend != reports.StillThere || !strings.HasPrefix(again[0].Case, second) {
		t.Fatalf("want it still there, with a case in the new folder, got %+v", again)
	}

	fixed := small(properties.ExactlyOnce, delivery.ExactlyOnce, t.TempDir())
	if run := chaos(t, harness.Plan{Earlier: []string{moved}}, fixed); run.Verdict != reports.Holds || len(run.Gone) != 1 {
		t.Errorf("want it gone, got\n%s", run)
	}
	fixed.Scenarios = 1
	if run := chaos(t, harness.Plan{Earlier: []string{moved}}, fixed); run.Verdict != reports.Inconclusive || len(run.Gone) != 0 {
		t.Errorf("a run that proved nothing shows nothing to be gone, got\n%s", run)
	}
}

func TestGatherJudgesHistoriesAgain(t *testing.T) {
	dir := t.TempDir()
	s := small(properties.ExactlyOnce, delivery.AtLeastOnce, dir)
	path := expect(t, s, properties.Duplicated).Violations[0].History
	if run := gather(t, reports.Violated, dir); len(run.Results[0].Notices) > 0 {
		t.Errorf("want no notice, got\n%s", run)
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for content, phrase := range map[string]string{
		strings.Replace(string(saved), "exactly-once", "at-least-once", 1): "no longer shows",
		string(saved[:len(saved)/2]):                                       "is damaged",
	} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		mentions(t, gather(t, reports.Violated, dir).String(), phrase)
	}
}

func TestAChaosRunIsJudgedOnWhatHadFinished(t *testing.T) {
	for after, want := range map[int]reports.Verdict{1: reports.Inconclusive, 60: reports.Holds} {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		s := small(properties.AtLeastOnce, delivery.AtLeastOnce, t.TempDir())
		s.Scenarios, s.Workers, s.Progress = 0, 1, func(done, _ int) {
			if done > after {
				interrupt()
			}
		}
		run, err := harness.Chaos(ctx, harness.Plan{For: time.Hour}, s)
		if err != nil || run.Verdict != want || gather(t, want, s.Results).Scenarios != run.Scenarios {
			t.Errorf("after %d: %v\n%s", after, err, run)
		}
		mentions(t, run.String(), "interrupted")
	}
}

func TestSteeringReachesWhatACheckLeavesUntried(t *testing.T) {
	s := small(properties.AtLeastOnce, delivery.AtLeastOnce, t.TempDir())
	s.Scenarios, s.Faults = 12, []string{"crash", "stop"}
	if checked := expect(t, s, reports.Holds); len(checked.Untried) == 0 {
		t.Errorf("a short check leaves nothing untried:\n%s", checked)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.Scenarios, s.Progress = 0, func(done, _ int) {
		if done >= 250 {
			interrupt()
		}
	}
	run, err := harness.Chaos(ctx, harness.Plan{For: time.Hour}, s)
	// A scenario that ends within one heartbeat has none to strike at.
	untried := slices.DeleteFunc(run.Results[0].Untried, func(cell reports.Tried) bool { return cell.Step == "heartbeat" })
	if err != nil || len(untried) > 0 {
		t.Errorf("%v: untried are %v", err, run.Results[0].Untried)
	}
}

func TestResultsThatCannotBeWrittenEndTheRun(t *testing.T) {
	s := small(properties.AtLeastOnce, delivery.AtLeastOnce, t.TempDir())
	s.Scenarios, s.Workers, s.Progress = 0, 1, func(done, _ int) {
		for runs := filepath.Join(s.Results, "runs"); done == 5 && os.WriteFile(runs, nil, 0o666) != nil; {
			_ = os.RemoveAll(runs)
		}
	}
	run, err := harness.Chaos(t.Context(), harness.Plan{For: time.Hour}, s)
	if err == nil || run.Scenarios < 5 {
		t.Fatalf("want an error with what had been done, got %v\n%s", err, run)
	}
	mentions(t, err.Error(), "the results cannot be written to "+s.Results)
}

func TestASoakInAvro(t *testing.T) {
	if testing.Short() {
		t.Skip("takes several seconds")
	}
	t.Parallel()
	s := withOutput(spec(properties.AtLeastOnce, repacking), harness.Output{Name: "out", Model: func(event harness.Record) []harness.Record {
		return []harness.Record{{Value: event.Value}}
	}})
	s.Input, s.Instances, s.Faults, s.Scenarios = harness.Avro{Value: fileWith(t, "parcel.avsc", parcel)}.Draw("in"), 1, []string{"reply-lost"}, 3
	run := chaos(t, harness.Plan{Soak: true, FaultEvery: 300 * time.Millisecond}, s)
	if soak := run.Results[0].Soak; run.Verdict != reports.Holds || run.Scenarios != 3 || soak.Outputs < soak.Events || soak.Events == 0 {
		t.Error(run)
	}
}

func TestBadPlans(t *testing.T) {
	s, endless := soundSpec(), soundSpec()
	endless.Scenarios = 0
	for phrase, bad := range map[string]struct {
		harness.Plan
		specs []harness.Spec
	}{
		"no processor":      {},
		"needs an end":      {specs: []harness.Spec{endless}},
		"named twice":       {specs: []harness.Spec{s, s}},
		"takes one":         {harness.Plan{Soak: true}, []harness.Spec{s, s}},
		"only a soak":       {harness.Plan{Rate: 5}, []harness.Spec{s}},
		"no shard 5/4":      {harness.Plan{Shard: harness.Shard{Index: 5, Of: 4}}, []harness.Spec{s}},
		"are no results in": {harness.Plan{Earlier: []string{t.TempDir()}}, []harness.Spec{s}},
	} {
		if _, err := harness.Chaos(t.Context(), bad.Plan, bad.specs...); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want %q, got %v", phrase, err)
		}
	}
}
