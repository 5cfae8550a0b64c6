package reports

import (
	"cmp"
	"maps"
	"slices"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/properties"
)

// SetTried adds up cells, and sorts them into Tried, Untried and NotTried.
func (r *Result) SetTried(cells []Tried) {
	sums := map[Tried]int{}
	for _, cell := range cells {
		sums[Tried{Fault: cell.Fault, Step: cell.Step}] += cell.Fired
	}
	kinds := faults.Kinds()
	r.Tried, r.Untried, r.NotTried = nil, nil, slices.Clone(kinds)
	for _, cell := range slices.SortedFunc(maps.Keys(sums), func(a, b Tried) int {
		return cmp.Or(slices.Index(kinds, a.Fault)-slices.Index(kinds, b.Fault), cmp.Compare(a.Fault, b.Fault), cmp.Compare(a.Step, b.Step))
	}) {
		if cell.Fired = sums[cell]; cell.Fired == 0 {
			r.Untried = append(r.Untried, cell)
			continue
		}
		r.Tried = append(r.Tried, cell)
		r.NotTried = slices.DeleteFunc(r.NotTried, func(kind string) bool { return kind == cell.Fault })
	}
}

// Same reports whether two violations of one processor count as one.
func (v Violation) Same(other Violation) bool {
	return v.Kind == other.Kind && v.Output == other.Output
}

// Notice adds a notice, unless there is one of its kind.
func (r *Result) Notice(notice properties.Notice) {
	if !slices.ContainsFunc(r.Notices, func(n properties.Notice) bool { return n.Kind == notice.Kind }) {
		r.Notices = append(r.Notices, notice)
	}
}

// Add takes in another shard's result for the same processor. Of each violation
// it keeps the smaller case.
func (r *Result) Add(other Result) {
	if gravity(other.Verdict) > gravity(r.Verdict) {
		r.Verdict, r.Reason = other.Verdict, other.Reason
	}
	r.Scenarios, r.RealClock = r.Scenarios+other.Scenarios, r.RealClock+other.RealClock
	r.Seconds, r.Aborted = max(r.Seconds, other.Seconds), max(r.Aborted, other.Aborted)
	r.Instances = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Instances, other.Instances))))
	r.SetTried(slices.Concat(r.Tried, r.Untried, other.Tried, other.Untried))
	for _, notice := range other.Notices {
		r.Notice(notice)
	}
	for _, v := range other.Violations {
		i := slices.IndexFunc(r.Violations, v.Same)
		if i < 0 {
			r.Violations = append(r.Violations, v)
			continue
		}
		kept := &r.Violations[i]
		seen := max(kept.Seen, 1) + max(v.Seen, 1)
		if v.Case != "" && (kept.Case == "" || cmp.Or(v.Events-kept.Events, len(v.Faults)-len(kept.Faults)) < 0) {
			*kept = v
		}
		kept.Seen = seen
	}
}

// Compare marks each violation as new or still there. One of the earlier run's is
// gone only if its processor was run the same way again, and got a verdict.
func (r *Run) Compare(earlier Run) {
	violations := func(run Run, like Result) (found []Violation, judged bool) {
		for _, result := range run.Results {
			if result.Name == like.Name && result.Guarantee == like.Guarantee && (result.Soak == nil) == (like.Soak == nil) {
				found, judged = append(found, result.Violations...), judged || result.Verdict != Inconclusive
			}
		}
		return found, judged
	}
	for _, result := range r.Results {
		before, _ := violations(earlier, result)
		for i, v := range result.Violations {
			if result.Violations[i].Trend = New; slices.ContainsFunc(before, v.Same) {
				result.Violations[i].Trend = StillThere
			}
		}
	}
	r.Gone = nil
	for _, result := range earlier.Results {
		now, judged := violations(*r, result)
		for _, v := range result.Violations {
			gone := Gone{result.Name, string(v.Kind), v.Output, v.Summary}
			if judged && !slices.ContainsFunc(now, v.Same) && !slices.Contains(r.Gone, gone) {
				r.Gone = append(r.Gone, gone)
			}
		}
	}
}
