package main

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/properties"
	"github.com/onceover-dev/onceover/reports"
)

func wordStatus(plan *harness.Plan, s harness.Status) string {
	const nameRunes = 32
	when := s.Elapsed.Round(time.Second).String()
	if plan.For > 0 {
		when += " of " + plan.For.String()
	}
	work := reports.Count(s.Scenarios, "scenario")
	if plan.Soak {
		work = fmt.Sprintf("%s, lag %d", reports.Count(int(s.Events), "event"), s.Lag)
	}
	return fmt.Sprintf("%s  %s, %s, %s  %s", when, work, reports.Count(s.Faults, "fault"), reports.Count(s.Violations, "violation"), properties.Printable(s.Processor, nameRunes))
}

// showStatus keeps a live line on a terminal. Elsewhere it writes a plain line for
// each new violation, and others ever less often, up to a minute apart.
func showStatus(plan *harness.Plan, to *os.File) (erase func()) {
	if width, _, err := term.GetSize(int(to.Fd())); err == nil {
		bar := progressbar.NewOptions(-1, progressbar.OptionSetWriter(to), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSpinnerType(14), progressbar.OptionSetSpinnerChangeInterval(0))
		plan.Progress = func(s harness.Status) {
			bar.Describe(properties.Printable(wordStatus(plan, s), max(width-10, 40))) // a line that wraps cannot be redrawn
		}
		return func() { _ = bar.Clear() }
	}
	var last harness.Status
	plan.Progress = func(s harness.Status) {
		if pause := min(max(last.Elapsed/2, time.Second), time.Minute); (s.Elapsed-last.Elapsed).Abs() >= pause || s.Violations > last.Violations {
			last = s
			fmt.Fprintln(to, wordStatus(plan, s))
		}
	}
	return func() {}
}
