package reports_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
	"github.com/onceover-dev/onceover/reports"
)

const (
	markup        = "</noscript></script><marquee onclick=\"x\">]]> ``` | &amp; \x1b[2J\u202e\n# @team"
	printedMarkup = "</noscript></script><marquee onclick=\"x\">]]> ``` | &amp; \\x1b[2J\\u202e\\n# @team"
)

// upperCased is a run that handles one event at a time, but commits the one at
// lose and crashes before it is written.
func upperCased(lose int, events ...string) (*history.History, properties.Violation) {
	h := &history.History{Output: map[string][]history.Record{}, Ending: history.Settled, Logs: map[int]string{1: "handling " + events[lose] + "\n"}}
	var expected []properties.Expected
	now, instance := time.Duration(0), 1
	add := func(step history.Step) {
		step.At, step.Instance = now, instance
		h.Steps = append(h.Steps, step)
	}
	for i, value := range events {
		read := []history.Span{{Partition: input, From: int64(i), To: int64(i + 1)}}
		output := history.Record{Topic: "out", Offset: int64(len(h.Output["out"])), Value: []byte(strings.ToUpper(value))}
		h.Input = append(h.Input, history.Record{Topic: input.Topic, Offset: int64(i), Value: []byte(value)})
		expected = append(expected, properties.Expected{Record: output, Event: i})
		add(history.Step{Class: history.Fetch, Spans: read})
		if i != lose {
			h.Output["out"] = append(h.Output["out"], output)
			add(history.Step{Class: history.Produce, Records: []history.Record{output}})
			add(history.Step{Class: history.OffsetCommit, Spans: read})
			continue
		}
		h.Faults = []string{fmt.Sprint("crash after offset-commit ", i+1)}
		add(history.Step{Class: history.OffsetCommit, Spans: read, Fault: h.Faults[0]})
		add(history.Step{Class: history.Crash})
		now, instance = 45*time.Second, 2
		add(history.Step{Class: history.OffsetFetch, Spans: read})
	}
	h.Positions = []history.Position{{Partition: input, Committed: int64(len(events)), End: int64(len(events))}}
	rule := properties.Rule{Output: "out", Guarantee: properties.AtLeastOnce}
	return h, properties.Judge(h, []*properties.Expectation{properties.Expect(rule, expected)}).Violations[0]
}

func described(h *history.History, v properties.Violation) reports.Result {
	return reports.Result{Name: "upper", Guarantee: v.Guarantee, Verdict: reports.Violated, Scenarios: 1, Violations: []reports.Violation{reports.Describe(h, v)}}
}

func secondLost() reports.Result { return described(upperCased(1, "one", "two")) }

func numbered(count int, padding string) (events []string) {
	for i := range count {
		events = append(events, fmt.Sprint("event-", i, padding))
	}
	return events
}

func covered(name string) reports.Result {
	return reports.Result{
		Name: name, Guarantee: properties.ExactlyOnce, Verdict: reports.Holds, Scenarios: 1206, Seconds: 2, Cluster: "embedded",
		Tried:   []reports.Tried{{Fault: "crash", Step: "end-txn", Fired: 5}, {Fault: "crash", Step: "produce", Fired: 1200}, {Fault: "stop", Step: "produce", Fired: 1}},
		Untried: []reports.Tried{{Fault: "stop", Step: "end-txn"}}, NotTried: []string{"late"},
		Notices: []properties.Notice{{Kind: "offsets-behind", Message: "by one"}},
	}
}

// soaked is a made-up soak of 1,000 events a second, with a sample for each.
func soaked(seconds, faults int) reports.Result {
	soak := &reports.Soak{Events: 1000 * int64(seconds), Outputs: 1000 * int64(seconds)}
	for at := range seconds {
		soak.Samples = append(soak.Samples, reports.Sample{Seconds: float64(at + 1), In: 1000, Out: float64(at * 389 % 2000), Lag: int64(at * 613 % 5000)})
	}
	for i := range faults {
		soak.Faults = append(soak.Faults, reports.SoakFault{Seconds: float64(i * seconds / faults), Fault: "crash after produce 1", Recovery: float64(i % 9)})
	}
	return reports.Result{Name: "soaked", Guarantee: properties.ExactlyOnce, Verdict: reports.Holds, Seconds: float64(seconds), Soak: soak}
}

// marked has markup in every text that a user or a processor can set.
func marked() reports.Run {
	h := committedEarly(markup)
	h.Logs = map[int]string{1: markup}
	h.Steps = append(h.Steps, history.Step{Instance: 2, Class: markup, Error: markup, Fault: markup, Records: []history.Record{{Topic: markup, Value: []byte(markup)}}})
	result := violated(h, properties.Rule{Guarantee: properties.AtLeastOnce}, history.Record{Value: []byte(markup)})
	v := &result.Violations[0]
	v.Output, v.Explanation, v.Replay, v.Faults, v.Trend = markup, markup, markup, []string{markup}, reports.New
	result.Name, result.Reason, result.Cluster, result.Expected, result.NotTried = markup, markup, markup, markup, []string{markup}
	result.Tried, result.Notices = []reports.Tried{{Fault: markup, Step: markup, Fired: 1}}, []properties.Notice{{Kind: markup, Message: markup}}
	result.Soak = &reports.Soak{Faults: []reports.SoakFault{{Fault: markup, Recovery: -1}}}
	run := reports.RunOf(result)
	run.Reason, run.Gone = markup, []reports.Gone{{Processor: markup, Kind: markup, Output: markup, Summary: markup}}
	return run
}

type largeRun struct {
	name string
	run  reports.Run
}

// largeRuns are made up, and past what real runs give: each violation fills its timeline.
func largeRuns() []largeRun {
	violation := described(upperCased(500, numbered(1000, strings.Repeat("x", 700))...))
	for fault := range 25 {
		for step := range 16 {
			violation.Tried = append(violation.Tried, reports.Tried{Fault: fmt.Sprint("fault-", fault), Step: fmt.Sprint("step-", step), Fired: 1 + fault*step})
		}
	}
	violation.Scenarios = 1000
	var results []reports.Result
	for range 100 {
		results = append(results, violation)
	}
	return []largeRun{
		{"100,000 scenarios with 100 violations", reports.RunOf(results...)},
		{"a soak of 10 million records", reports.RunOf(soaked(10_000, 5000))},
	}
}

// The command line is parsed later, so -rapid.seed still picks other draws.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}
