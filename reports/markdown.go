package reports

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/onceover-dev/onceover/properties"
)

// markdownBytes leaves room below the 1 MiB that GitHub takes for a step's summary.
const markdownBytes = 900 << 10

var (
	verdictSigns = map[Verdict]string{Holds: "✅", Violated: "❌", Inconclusive: "⚠️"}
	backticks    = regexp.MustCompile("`+")
)

// writeMarkdown puts all that a user wrote in code spans and blocks: there,
// alone, neither markup nor addresses, mentions and emoji codes are acted on.
func (r Run) writeMarkdown(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n## %s %s\n\n", signedComment, verdictSigns[r.Verdict], r.title())
	fmt.Fprintf(&text, "Scenarios: %s, in %s.\n\n", thousands(r.Scenarios), lapse(r.Seconds))
	if doubt := r.doubt(); doubt != "" {
		text.WriteString(codeBlock(inert(doubt)))
	}
	text.WriteString("| Processor | Guarantee | Verdict | Scenarios | Faults fired |\n|---|---|---|--:|--:|\n")
	for _, result := range r.Results {
		fmt.Fprintf(&text, "| %s | %s | %s %s | %s | %s |\n", codeCell(result.Name), result.Guarantee,
			verdictSigns[result.Verdict], result.Verdict, thousands(result.Scenarios), thousands(result.fired()))
	}
	text.WriteString("\n")
	r.writeChanges(&text)
	left := 0
	for _, result := range r.Results {
		if result.Verdict == Holds {
			continue
		}
		section := fmt.Sprintf("### %s\n\n%s", codeSpan(result.Name), codeBlock(result.String()))
		if text.Len()+len(section) > markdownBytes {
			left++
			continue
		}
		text.WriteString(section)
	}
	if left > 0 {
		fmt.Fprintf(&text, "The HTML report has the details of %s more.\n", Count(left, "processor"))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// writeChanges compares the violations with an earlier run's, if one was given.
func (r Run) writeChanges(text *strings.Builder) {
	var rows []string
	add := func(trend, processor, output, summary string) {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s | %s |\n", trend, codeCell(processor), codeCell(output), codeCell(summary)))
	}
	for _, result := range r.Results {
		for _, v := range result.Violations {
			if v.Trend != "" {
				add(v.Trend.words(), result.Name, v.Output, v.Summary)
			}
		}
	}
	for _, gone := range r.Gone {
		add("gone", gone.Processor, gone.Output, gone.Summary)
	}
	if len(rows) > 0 {
		fmt.Fprintf(text, "| Since the earlier run | Processor | Output | Violation |\n|---|---|---|---|\n%s\n", strings.Join(rows, ""))
	}
}

// fence is longer than any run of backticks in the text.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func codeBlock(text string) string {
	return fmt.Sprintf("%[1]stext\n%s\n%[1]s\n\n", fence(text, 3), strings.TrimRight(text, "\n"))
}

func codeSpan(text string) string {
	text = properties.Printable(text, lineRunes)
	return fmt.Sprintf("%[1]s %s %[1]s", fence(text, 1), text)
}

// codeCell doubles a backslash before a bar, which would else undo the bar's escape.
func codeCell(text string) string {
	return barInCell.ReplaceAllString(codeSpan(text), `$1$1\|`)
}

var barInCell = regexp.MustCompile(`(\\*)\|`)
