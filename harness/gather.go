package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

// ErrNoResults is the error for folders that hold no results.
var ErrNoResults = errors.New("there are no results")

// Gather merges the results that checks and chaos runs have left in some folders,
// at any depth, and judges their saved histories again. Of each folder it takes
// the latest run of each processor. A missing shard leaves no verdict of holds.
func Gather(dirs ...string) (reports.Run, error) {
	run, err := gatherSaved(dirs)
	for i := range run.Results {
		for n := range run.Results[i].Violations {
			judgeAgain(&run.Results[i], &run.Results[i].Violations[n])
		}
	}
	return run, err
}

// A subject is what one merged result is about. Each soak has a course of its own.
type subject struct {
	name, cluster string
	guarantee     properties.Guarantee
	soak          bool
}

func (e entry) subject() subject {
	return subject{e.Result.Name, e.Result.Cluster, e.Result.Guarantee, e.Result.Soak != nil}
}

func gatherSaved(dirs []string) (reports.Run, error) {
	bySubject := map[subject][]entry{}
	for _, dir := range dirs {
		entries, err := latestEntries(dir)
		if err != nil {
			return reports.Run{}, err
		}
		for _, e := range entries {
			bySubject[e.subject()] = append(bySubject[e.subject()], e)
		}
	}
	if len(bySubject) == 0 {
		return reports.Run{}, fmt.Errorf("%w in %s: name the folder that check or chaos wrote its results to", ErrNoResults, strings.Join(dirs, ", "))
	}
	var (
		results []reports.Result
		missing []int
		shards  int
		seconds = map[Shard]float64{}
	)
	for _, about := range slices.SortedFunc(maps.Keys(bySubject), func(a, b subject) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		entries := distinct(bySubject[about])
		lacking := missingShards(entries)
		merged := merge(entries)
		for i := range merged {
			if len(lacking) > 0 && merged[i].Verdict == reports.Holds {
				merged[i].Verdict, merged[i].Reason = reports.Inconclusive, wordMissing(lacking)
			}
		}
		for _, e := range entries {
			shards = max(shards, e.Shards)
			seconds[Shard{e.Shard, e.Shards}] += e.Result.Seconds
		}
		results, missing = append(results, merged...), append(missing, convert(lacking, func(s Shard) int { return s.Index })...)
	}
	run := reports.RunOf(results...)
	if run.Seconds = slices.Max(slices.Collect(maps.Values(seconds))); shards > 1 {
		run.Shards, run.MissingShards = shards, slices.Compact(slices.Sorted(slices.Values(missing)))
	}
	return run, nil
}

// latestEntries leaves out the runs that later ones in the same folder have
// replaced, so that yesterday's shard does not stand in for one that is missing.
func latestEntries(dir string) (entries []entry, err error) {
	type place struct {
		folder string
		subject
	}
	byPlace := map[place][]entry{}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, file fs.DirEntry, err error) error {
		if path = filepath.Join(dir, path); err != nil {
			return fmt.Errorf("reading the results in %s: %w", path, cmp.Or(errors.Unwrap(err), err))
		}
		if file.IsDir() || filepath.Ext(path) != entrySuffix || strings.HasPrefix(file.Name(), ".") || filepath.Base(filepath.Dir(path)) != runsFolder {
			return nil
		}
		e, err := readEntry(path)
		at := place{filepath.Dir(path), e.subject()}
		byPlace[at] = append(byPlace[at], e)
		return err
	})
	for _, found := range byPlace {
		slices.SortFunc(found, func(a, b entry) int { return b.Started.Compare(a.Started) })
		taken := map[int]bool{}
		for _, e := range found {
			if e.Shards == found[0].Shards && e.Result.Seed == found[0].Result.Seed && !taken[e.Shard] {
				entries, taken[e.Shard] = append(entries, e), true
			}
		}
	}
	return entries, err
}

// distinct sorts entries by shard. Of two tries at the same work it counts the
// later, with what only the earlier found.
func distinct(entries []entry) (kept []entry) {
	work := func(a, b entry) int {
		return cmp.Or(a.Shards-b.Shards, a.Shard-b.Shard, cmp.Compare(a.Result.Seed, b.Result.Seed))
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(work(a, b), b.Started.Compare(a.Started)) })
	for _, e := range entries {
		if len(kept) == 0 || work(kept[len(kept)-1], e) != 0 {
			kept = append(kept, e)
			continue
		}
		later := &kept[len(kept)-1].Result
		if only := keep(e.Result.Violations, func(v reports.Violation) bool { return !slices.ContainsFunc(later.Violations, v.Same) }); len(only) > 0 {
			later.Add(reports.Result{Verdict: reports.Violated, Violations: only})
		}
	}
	return kept
}

func missingShards(entries []entry) (missing []Shard) {
	present := map[Shard]bool{}
	for _, e := range entries {
		present[Shard{e.Shard, e.Shards}] = true
	}
	for _, of := range slices.Compact(convert(entries, func(e entry) int { return e.Shards })) {
		for index := 1; index <= of; index++ {
			if !present[Shard{index, of}] {
				missing = append(missing, Shard{index, of})
			}
		}
	}
	return missing
}

func wordMissing(shards []Shard) string {
	names := strings.Join(convert(shards, func(s Shard) string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }), ", ")
	if len(shards) == 1 {
		return fmt.Sprintf("The results of shard %s are missing.", names)
	}
	return fmt.Sprintf("The results of shards %s are missing.", names)
}

func merge(entries []entry) (results []reports.Result) {
	for _, e := range entries {
		result, first := e.Result, entries[0]
		who := "the run"
		if e.Shards > 1 {
			who = fmt.Sprintf("shard %d/%d", e.Shard, e.Shards)
		}
		if !e.Finished {
			result.Notice(properties.Notice{Kind: "unfinished", Message: who + " was killed or is still going, and is judged on what had finished"})
		}
		if e.Shards > 1 && result.Reason != "" {
			result.Reason = fmt.Sprintf("Shard %d/%d: %s", e.Shard, e.Shards, result.Reason)
		}
		if len(results) == 0 || result.Soak != nil {
			results = append(results, result)
			continue
		}
		if e.Shards > 1 && e.Result.Seed != first.Result.Seed {
			result.Notice(properties.Notice{Kind: "shards-differ", Message: who + " had another seed than the first, so they did not split one list of scenarios"})
		} else if e.Survey != first.Survey && e.Survey != 0 && first.Survey != 0 && e.Shards > 1 {
			result.Notice(properties.Notice{Kind: "shards-differ", Message: who + " had other faults to choose from than the first, so they did not split one list of scenarios"})
		}
		results[0].Add(result)
	}
	return results
}

// judgeAgain tells a violation anew from its history. One that was seen stays
// a violation, whatever has become of that.
func judgeAgain(result *reports.Result, v *reports.Violation) {
	if v.History == "" {
		return
	}
	h, expectations, err := readHistory(v.History)
	if err != nil {
		result.Notice(properties.Notice{Kind: "history-unread", Message: err.Error()})
		return
	}
	for _, found := range properties.Judge(h, expectations).Violations {
		if found.Kind == v.Kind && found.Output == v.Output {
			told := reports.Describe(h, found)
			v.Summary, v.Story, v.Findings, v.Explanation, v.Timeline = told.Summary, told.Story, told.Findings, told.Explanation, told.Timeline
			return
		}
	}
	result.Notice(properties.Notice{Kind: "history-differs", Message: fmt.Sprintf("%s no longer shows the violation (%s) that was found in it", v.History, v.Kind)})
}
