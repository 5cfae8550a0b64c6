package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/reports"
)

var exitCodes = map[reports.Verdict]exitCode{reports.Holds: 0, reports.Violated: 1, reports.Inconclusive: 3}

// conclude runs a check, prints its result and returns its exit code.
func (f *shared) conclude(cmd *cobra.Command, spec harness.Spec, check func(context.Context, harness.Spec) (reports.Result, error)) error {
	if err := os.MkdirAll(f.results, 0o777); err != nil {
		return fmt.Errorf("%w: give --results a folder that can be written", err)
	}
	clearProgress := showProgress(&spec)
	result, err := check(cmd.Context(), spec)
	clearProgress()
	if err != nil {
		return err
	}
	for i, violation := range result.Violations {
		if violation.Case != "" {
			result.Violations[i].Replay = "onceover replay " + reports.ShellQuote(violation.Case)
			if spec.Command != nil && !spec.Command.Discreet() && f.configured == "" {
				result.Violations[i].Replay += " -- COMMAND..."
			}
		}
	}
	run := reports.RunOf(result)
	if err := run.Save(f.results); err != nil {
		fmt.Fprintln(os.Stderr, "onceover: the report was not written:", err)
	}
	result.Report = run.Report
	if f.json {
		err = result.WriteJSON(cmd.OutOrStdout())
	} else {
		_, err = fmt.Fprint(cmd.OutOrStdout(), result)
	}
	if err != nil {
		return err
	}
	return exitCodes[result.Verdict]
}

// showProgress draws a bar on a terminal. A bar that fails to draw fails no check.
func showProgress(spec *harness.Spec) (erase func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	bar := progressbar.NewOptions(-1,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("scenarios"), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true),
	)
	spec.Progress = func(done, total int) {
		if total > done && total != bar.GetMax() {
			bar.ChangeMax(total)
		}
		_ = bar.Set(done)
	}
	return func() {
		_ = bar.Clear()
	}
}
