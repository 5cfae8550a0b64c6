// Package reports holds the result of a check, and renders it.
package reports

import (
	"encoding/json"
	"io"

	"github.com/onceover-dev/onceover/properties"
)

// A Verdict is the answer of a check.
type Verdict string

// The verdicts.
const (
	Holds        Verdict = "holds"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
)

// A Result is all that a check found out.
type Result struct {
	Name      string               `json:"name"`
	Guarantee properties.Guarantee `json:"guarantee"`
	Verdict   Verdict              `json:"verdict"`
	// Reason says why a check is inconclusive.
	Reason string `json:"reason,omitempty"`
	// Scenarios counts those judged, without reference runs and shrinking.
	Scenarios int `json:"scenarios"`
	// RealClock counts those of them that ran on the real clock.
	RealClock int     `json:"real_clock_scenarios"`
	Seconds   float64 `json:"seconds"`
	Seed      uint64  `json:"seed"`
	// Expected says where the expected output came from.
	Expected string `json:"expected"`
	// Instances lists the numbers of instances that scenarios started with.
	Instances []int `json:"instances"`
	// Tried lists where faults fired, and NotTried the kinds that never did.
	Tried    []Tried  `json:"tried"`
	NotTried []string `json:"not_tried"`
	// Untried lists where a fault could have fired and never did.
	Untried []Tried `json:"untried,omitempty"`
	// Cluster names the brokers that it ran on.
	Cluster string `json:"cluster"`
	Soak    *Soak  `json:"soak,omitempty"`
	// Aborted is the most that a read_uncommitted reader would have seen in
	// excess in one scenario.
	Aborted    int                 `json:"read_uncommitted_excess"`
	Notices    []properties.Notice `json:"notices"`
	Violations []Violation         `json:"violations"`
	// Report is the path of the HTML report, if one was written.
	Report string `json:"report"`
}

// Tried counts the firings of one kind of fault at one class of step.
type Tried struct {
	Fault string `json:"fault"`
	Step  string `json:"step"`
	Fired int    `json:"fired"`
}

// A Violation is a broken guarantee, with the smallest case found for it.
type Violation struct {
	Kind      properties.Kind      `json:"kind"`
	Output    string               `json:"output"`
	Guarantee properties.Guarantee `json:"guarantee"`
	Summary   string               `json:"summary"`
	// Events counts the case's events, and ShrunkFrom those it began with.
	Events     int      `json:"events"`
	ShrunkFrom int      `json:"shrunk_from"`
	Faults     []string `json:"faults"`
	// The case failed in Reproduced of Attempts further runs.
	Reproduced int    `json:"reproduced"`
	Attempts   int    `json:"attempts"`
	Story      []Line `json:"story"`
	// Findings says what is wrong with the output.
	Findings    []string `json:"findings"`
	Explanation string   `json:"explanation,omitempty"`
	// Log is the end of what the processor printed.
	Log []string `json:"log,omitempty"`
	// Timeline is what the HTML report draws.
	Timeline *Timeline `json:"timeline,omitempty"`
	// Case is the path of the saved case, and Replay the command that runs it.
	Case   string `json:"case"`
	Replay string `json:"replay,omitempty"`
	// History is the path of the saved history.
	History string `json:"history,omitempty"`
	// Seen counts the scenarios of a chaos run that showed it.
	Seen  int   `json:"seen,omitempty"`
	Trend Trend `json:"trend,omitempty"`
}

// WriteJSON prints the result as one object. Lists are never null.
func (r Result) WriteJSON(w io.Writer) error { return writeJSON(w, r.withoutNulls()) }

// WriteJSON prints the run as one object. It repeats all of its results' notices
// and violations at the top, where a single result has them.
func (r Run) WriteJSON(w io.Writer) error {
	type violation struct {
		Processor string `json:"processor"`
		Violation
	}
	violations, notices := []violation{}, []properties.Notice{}
	r.Results = orEmpty(r.Results)
	for i := range r.Results {
		r.Results[i] = r.Results[i].withoutNulls()
		notices = append(notices, r.Results[i].Notices...)
		for _, v := range r.Results[i].Violations {
			v.Timeline = nil
			violations = append(violations, violation{r.Results[i].Name, v})
		}
	}
	return writeJSON(w, struct {
		Run
		Notices    []properties.Notice `json:"notices"`
		Violations []violation         `json:"violations"`
	}{r, notices, violations})
}

func (r Result) withoutNulls() Result {
	r.Instances, r.Tried, r.NotTried = orEmpty(r.Instances), orEmpty(r.Tried), orEmpty(r.NotTried)
	r.Notices, r.Violations = orEmpty(r.Notices), orEmpty(r.Violations)
	for i := range r.Violations {
		v := &r.Violations[i]
		v.Faults, v.Story, v.Findings = orEmpty(v.Faults), orEmpty(v.Story), orEmpty(v.Findings)
	}
	return r
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
