//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/reports"
)

func TestASignalLosesNothingThatHadFinished(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			chaos := exec.Command("onceover", "chaos", "speed/auto-commit", "--for", "1h", "--faults", "crash", "--instances", "1", "--workers", "1", "--results", dir, "--json")
			var printed bytes.Buffer
			chaos.Stdout = &printed
			if err := chaos.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = chaos.Process.Kill() }()
			var before reports.Run
			eventually(t, "a shrunk violation is on disk", func() bool {
				before, _ = harness.Gather(dir)
				return before.Scenarios > 20 && before.Verdict == reports.Violated && before.Results[0].Violations[0].Case != ""
			})
			if err := chaos.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			notice := "interrupted"
			if _ = chaos.Wait(); signal == syscall.SIGKILL {
				notice, chaos = "unfinished", exec.Command("onceover", "report", dir, "--json")
				chaos.Stdout = &printed
				_ = chaos.Run()
			}
			var run reports.Run
			if err := json.Unmarshal(printed.Bytes(), &run); err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(run.Report); err != nil || chaos.ProcessState.ExitCode() != 1 || run.Scenarios < before.Scenarios || !strings.Contains(run.String(), notice) {
				t.Errorf("%v, %v, after %d scenarios:\n%s", err, chaos.ProcessState, before.Scenarios, run)
			}
		})
	}
}

// A limit on the size of files refuses a write halfway, as a full disk does.
func TestADiskThatRefusesIsAClearErrorAndLeavesWhatOpens(t *testing.T) {
	dir := t.TempDir()
	chaos := exec.Command("sh", "-c", `ulimit -f 4 && exec onceover chaos uppercase/at-least-once --for 1h --results "$0"`, dir)
	printed, _ := chaos.CombinedOutput()
	if chaos.ProcessState.ExitCode() != exitUsage || !strings.Contains(string(printed), "the results cannot be written to "+dir) {
		t.Errorf("%v:\n%s", chaos.ProcessState, printed)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "runs", "*")); len(left) != 1 {
		t.Errorf("it left %q", left)
	}
	if run, err := harness.Gather(dir); err != nil || run.Verdict != reports.Inconclusive {
		t.Errorf("%v\n%s", err, run)
	}
}
