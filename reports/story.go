package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/properties/history"
)

// storyLines keeps a failure on one screen.
const (
	storyLines = 26
	shownExits = 2
)

// A Line is one moment of a story.
type Line struct {
	Seconds  float64 `json:"seconds"`
	Instance int     `json:"instance"`
	Text     string  `json:"text"`
	// Fault is the fault that fired here.
	Fault string `json:"fault,omitempty"`
}

// A narrator words the steps of one history.
type narrator struct {
	*history.History
	// events holds the input by its place.
	events map[history.Span]*history.Record
	waves  []history.Step
}

func newNarrator(h *history.History) narrator {
	n := narrator{h, make(map[history.Span]*history.Record, len(h.Input)), h.Find(history.Wave)}
	for i, event := range h.Input {
		n.events[history.Span{Partition: event.Home(), From: event.Offset}] = &h.Input[i]
	}
	return n
}

// tell picks the steps that matter to the application, and words them.
func tell(h narrator) []Line {
	var lines []Line
	crashes := map[int]string{}
	told, asked := map[int]string{}, lookups{}
	healed, exits := false, 0
	for i := range h.Steps {
		step := &h.Steps[i]
		if asked.stale(step) {
			continue
		}
		healed = healed || step.Class == history.Heal
		if healed && h.Ending == history.Settled && step.Class == history.Stop && len(lines) > 0 && !startsLater(h, i) {
			break
		}
		if step.Class == history.Start && h.Ending == history.Looping && exits >= shownExits+len(h.Faults) {
			lines = append(lines, Line{Seconds: step.At.Seconds(), Text: "... and so on, " + Count(len(h.Find(history.Exit)), "exit") + " in all"})
			break
		}
		if step.Class == history.Exit {
			exits++
		}
		line := Line{Seconds: step.At.Seconds(), Instance: step.Instance, Text: word(h, step), Fault: step.Fault}
		if strings.HasPrefix(step.Fault, "crash ") {
			// The fault belongs beside the crash, which is the next step.
			crashes[step.Instance], line.Fault = step.Fault, ""
			if step.Class == history.Idle {
				continue
			}
		}
		if step.Class == history.Crash {
			if line.Fault = cmp.Or(crashes[step.Instance], crashes[0]); line.Fault == "" && healed {
				continue
			}
		}
		repeated := line.Text == told[step.Instance] && (step.Error != "" || step.Dependency != "" && step.Gist == "" || step.Is(history.OffsetCommit, history.OffsetFetch)) && step.Class != history.Exit
		if line.Fault != "" || line.Text != "" && !repeated {
			lines, told[step.Instance] = append(lines, line), line.Text
		}
	}
	return shorten(lines)
}

// startsLater tells a stop in the middle of a run from the one that ends it.
func startsLater(h narrator, from int) bool {
	return slices.ContainsFunc(h.Steps[from:], func(s history.Step) bool { return s.Is(history.Start, history.Wave) })
}

func shorten(lines []Line) []Line {
	if len(lines) <= storyLines {
		return lines
	}
	firstFault := max(0, slices.IndexFunc(lines, func(l Line) bool { return l.Fault != "" }))
	from := min(max(0, firstFault-storyLines/3), len(lines)-storyLines)
	kept := slices.Clone(lines[from : from+storyLines])
	if from > 0 {
		kept[0] = Line{Seconds: lines[0].Seconds, Text: "... " + Count(from+1, "step")}
	}
	if rest := len(lines) - from - storyLines; rest > 0 {
		kept[storyLines-1] = Line{Seconds: kept[storyLines-1].Seconds, Text: "... " + Count(rest+1, "step")}
	}
	return kept
}

var lifeWords = map[history.Class]string{
	history.Crash: "crashed", history.Exit: "exited", history.Stop: "was asked to stop", history.Stopped: "stopped",
	history.Freeze: "froze", history.Thaw: "went on",
}

var fateWords = map[history.Fate]string{
	history.Undelivered: "never arrived", history.Unanswered: "applied, not answered", history.Misreported: "applied all the same",
	history.Vanished: "lost in a failover", history.Late: "arrived late",
}

// word is empty for a step that is only routine.
func word(h narrator, step *history.Step) string {
	if text, ok := lifeWords[step.Class]; ok {
		if step.Error != "" && step.Class == history.Exit {
			text += ": " + properties.Printable(step.Error, lineRunes)
		}
		return text
	}
	text := wordRequest(h, step)
	if text == "" {
		if step.Fault == "" && (step.Error == "" || routineErrors[step.Error]) {
			return ""
		}
		text = string(step.Class)
	}
	notes := slices.DeleteFunc([]string{properties.Printable(step.Error, lineRunes), fateWords[step.Fate]}, func(s string) bool { return s == "" })
	if step.Class == history.Fetch && step.Fate == history.Unanswered {
		notes = []string{"never arrived"}
	}
	if len(notes) > 0 {
		text += "  (" + strings.Join(notes, ", ") + ")"
	}
	return text
}

var routineErrors = map[string]bool{"MEMBER_ID_REQUIRED": true, "UNSTABLE_OFFSET_COMMIT": true}

func wordRequest(h narrator, step *history.Step) string {
	if step.Dependency != "" && len(step.Records) == 0 {
		return strings.TrimSpace("sent to   " + step.Dependency + "  " + properties.Printable(step.Gist, lineRunes))
	}
	switch step.Class {
	case history.Fetch:
		return "fetched   " + wordFetch(h, step.Spans)
	case history.Produce, history.Effect:
		return "wrote     " + wordRecords(step.Records)
	case history.OffsetCommit:
		return "committed " + wordOffsets(h, step.Spans)
	case history.TxnOffsetCommit:
		return "staged    " + wordOffsets(h, step.Spans)
	case history.EndTxn:
		if step.Abort {
			return "aborted its transaction"
		}
		return "committed its transaction"
	case history.OffsetFetch:
		if later := len(h.waves) > 0 && h.waves[0].At < step.At; (later || step.Instance > 1) && step.Error == "" && len(step.Spans) > 0 {
			return "resumed at " + wordOffsets(h, step.Spans)
		}
	}
	return ""
}

func place(p history.Partition, offset int64) string {
	return fmt.Sprintf("%s[%d]@%d", p.Topic, p.Index, offset)
}

func wordFetch(h narrator, spans []history.Span) string {
	parts := make([]string, len(spans))
	for i, span := range spans {
		parts[i] = place(span.Partition, span.From)
		if span.To > span.From+1 {
			parts[i] += fmt.Sprintf("..%d", span.To-1)
		} else if event := h.events[history.Span{Partition: span.Partition, From: span.From}]; event != nil {
			parts[i] = properties.ShowEvent(*event)
		}
	}
	return properties.Printable(strings.Join(parts, ", "), lineRunes)
}

func wordRecords(records []history.Record) string {
	var parts []string
	for i, record := range records[:min(len(records), shownFindings)] {
		text := properties.ShowRecord(record)
		if i == 0 || record.Topic != records[i-1].Topic {
			text = properties.Printable(record.Topic, lineRunes) + "  " + text
		}
		parts = append(parts, text)
	}
	if more := len(records) - shownFindings; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

// wordOffsets leaves out partitions that never had data, and names none if only one had.
func wordOffsets(h narrator, spans []history.Span) string {
	used := slices.DeleteFunc(slices.Clone(h.Positions), func(p history.Position) bool { return p.End == 0 })
	var parts []string
	for _, position := range used {
		i := slices.IndexFunc(spans, func(s history.Span) bool { return s.Partition == position.Partition })
		switch {
		case i < 0:
		case spans[i].To < 0 && len(used) == 1:
			return "no offset"
		case spans[i].To < 0:
			parts = append(parts, fmt.Sprintf("no offset in %s[%d]", position.Topic, position.Index))
		case len(used) == 1:
			return fmt.Sprintf("offset %d", spans[i].To)
		default:
			parts = append(parts, place(position.Partition, spans[i].To))
		}
	}
	return properties.Printable(cmp.Or(strings.Join(parts, ", "), "empty partitions"), lineRunes)
}
