package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/onceover-dev/onceover/properties"
)

const (
	textWidth  = 110
	tallyWidth = 10
	// faultColumn is where a fault is written, unless its line is longer.
	faultColumn = 52
)

// String renders the result for a terminal or a test log.
func (r Result) String() string {
	var text strings.Builder
	for _, violation := range r.Violations {
		r.writeViolation(&text, violation)
	}
	width := len("replay ")
	if r.Verdict != Violated {
		width = tallyWidth
		r.writeTally(&text)
	}
	for _, notice := range r.Notices {
		writeLabelled(&text, width, "notice", notice.Kind+": "+notice.Message)
	}
	if r.Report != "" {
		fmt.Fprintf(&text, "  %-*s %s\n", width, "report", r.Report)
	}
	return inert(text.String())
}

// inert escapes what a terminal would act on, wherever a name or a path brought it in.
func inert(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = properties.Printable(line, math.MaxInt)
	}
	return strings.Join(lines, "\n")
}

// Headline is the verdict in a few words.
func (r Result) Headline() string {
	switch r.Verdict {
	case Violated:
		if len(r.Violations) == 0 {
			return fmt.Sprintf("%s is violated", r.Guarantee)
		}
		return fmt.Sprintf("%s is violated: %s", r.Violations[0].Guarantee, r.Violations[0].Summary)
	case Holds:
		return fmt.Sprintf("%s holds", r.Guarantee)
	}
	return fmt.Sprintf("%s is inconclusive", r.Guarantee)
}

func (r Result) writeViolation(text *strings.Builder, v Violation) {
	about := []string{properties.Printable(r.Name, lineRunes)}
	if v.ShrunkFrom > v.Events {
		about = append(about, "shrunk from "+Count(v.ShrunkFrom, "event"))
	}
	if v.Attempts > 0 {
		about = append(about, fmt.Sprintf("reproduced %d of %d", v.Reproduced, v.Attempts))
	}
	fmt.Fprintf(text, "%s is violated: %s    (%s)\n\n", v.Guarantee, v.Summary, strings.Join(about, ", "))
	for _, line := range v.Story {
		who := ""
		if line.Instance > 0 {
			who = fmt.Sprintf("#%d ", line.Instance)
		}
		row := fmt.Sprintf("%5.1fs  %s%s", line.Seconds, who, line.Text)
		if line.Fault != "" {
			row += strings.Repeat(" ", max(2, faultColumn-utf8.RuneCountInString(row))) + "<- " + line.Fault
		}
		text.WriteString(row + "\n")
	}
	for _, finding := range v.Findings {
		fmt.Fprintf(text, "        %s\n", finding)
	}
	if v.Explanation != "" {
		fmt.Fprintf(text, "\n%s\n", wrap(v.Explanation, ""))
	}
	text.WriteString("\n")
	for _, line := range v.Log {
		fmt.Fprintf(text, "  log     %s\n", line)
	}
	if v.Replay != "" {
		fmt.Fprintf(text, "  replay  %s\n", v.Replay)
	}
	if v.Case != "" && !strings.Contains(v.Replay, v.Case) {
		fmt.Fprintf(text, "  case    %s\n", v.Case)
	}
}

func (r Result) writeTally(text *strings.Builder) {
	fmt.Fprintf(text, "%s    (%s, %s in %.1fs, seed %d)\n\n", r.Headline(), properties.Printable(r.Name, lineRunes), Count(r.Scenarios, "scenario"), r.Seconds, r.Seed)
	if r.Reason != "" {
		fmt.Fprintf(text, "%s\n\n", wrap(r.Reason, ""))
	}
	if r.Scenarios == 0 {
		return
	}
	writeField(text, "expected", r.Expected)
	writeField(text, "instances", joinNumbers(r.Instances, " and "))
	var kinds, steps []string
	fired := map[string]int{}
	for _, tried := range r.Tried {
		if fired[tried.Fault] == 0 {
			kinds = append(kinds, tried.Fault)
		}
		if fired[tried.Fault] += tried.Fired; !slices.Contains(steps, tried.Step) {
			steps = append(steps, tried.Step)
		}
	}
	for i, kind := range kinds {
		kinds[i] = fmt.Sprintf("%s (%d)", kind, fired[kind])
	}
	writeField(text, "tried", strings.Join(kinds, ", "))
	writeField(text, "at", strings.Join(steps, ", "))
	writeField(text, "not tried", strings.Join(r.NotTried, ", "))
	if r.Guarantee == properties.ExactlyOnce {
		writeField(text, "aborted", fmt.Sprintf("a read_uncommitted reader would have seen up to %s too many in one scenario", Count(r.Aborted, "record")))
	}
}

func writeField(text *strings.Builder, label, value string) {
	writeLabelled(text, tallyWidth, label, value)
}

func writeLabelled(text *strings.Builder, width int, label, value string) {
	if value != "" {
		fmt.Fprintf(text, "  %-*s %s\n", width, label, wrap(value, strings.Repeat(" ", width+3)))
	}
}

func wrap(text, indent string) string {
	var wrapped strings.Builder
	column := len(indent)
	for i, word := range strings.Split(text, " ") {
		if i > 0 && column+len(word) >= textWidth {
			wrapped.WriteString("\n" + indent)
			column = len(indent)
		} else if i > 0 {
			wrapped.WriteByte(' ')
		}
		wrapped.WriteString(word)
		if column += len(word) + 1; strings.Contains(word, "\n") {
			column = len(word) - strings.LastIndex(word, "\n")
		}
	}
	return wrapped.String()
}
