package reports

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// String renders the run for a terminal: one result in full, or else the
// violations and a line for each processor.
func (r Run) String() string {
	var text strings.Builder
	for _, result := range r.Results {
		if len(r.Results) == 1 || result.Verdict != Holds {
			text.WriteString(result.String())
			result.writeCourse(&text)
		}
		if len(r.Results) > 1 && result.Verdict != Holds {
			text.WriteString("\n")
		}
	}
	if len(r.Results) != 1 {
		fmt.Fprintf(&text, "%s    (%s in %s)\n\n", r.title(), Count(r.Scenarios, "scenario"), lapse(r.Seconds))
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		for _, result := range r.Results {
			_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", inert(result.Name), result.Headline(), Count(result.Scenarios, "scenario"), Count(result.fired(), "fault"))
		}
		_ = table.Flush() // a builder does not fail
		text.WriteString("\n")
	}
	writeField(&text, "shards", r.doubt())
	for _, result := range r.Results {
		for _, v := range result.Violations {
			if v.Trend != "" {
				writeField(&text, string(v.Trend), result.Name+": "+v.Summary)
			}
		}
	}
	for _, gone := range r.Gone {
		writeField(&text, "gone", gone.Processor+": "+gone.Summary)
	}
	if r.Report != "" {
		fmt.Fprintf(&text, "  %-*s %s\n", tallyWidth, "report", r.Report)
	}
	return inert(text.String())
}

// writeCourse adds what a long run has that a check has not.
func (r Result) writeCourse(text *strings.Builder) {
	for _, v := range r.Violations {
		if v.Seen > 0 && r.Soak == nil {
			writeField(text, "seen", fmt.Sprintf("%s in %s, of %d with seed %d", v.Kind, Count(v.Seen, "scenario"), max(r.Scenarios, v.Seen), r.Seed))
		}
	}
	if r.Soak != nil {
		slowest := 0.0
		for _, fault := range r.Soak.Faults {
			slowest = max(slowest, fault.Recovery)
		}
		writeField(text, "soak", fmt.Sprintf("%s events in and %s records out, through %s in %s; the slowest recovery took %s",
			thousands(r.Soak.Events), thousands(r.Soak.Outputs), Count(r.fired(), "fault"), lapse(r.Seconds), lapse(slowest)))
	}
}
