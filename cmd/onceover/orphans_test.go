//go:build unix

package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// states returns the ps state of each copier that has not ended.
func states(t *testing.T, pids string) (alive []string) {
	t.Helper()
	entries, err := os.ReadDir(pids)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", entry.Name()).Output() // fails once it is gone
		if state := strings.TrimSpace(string(state)); state != "" && state[0] != 'Z' {
			alive = append(alive, state[:1])
		}
	}
	return alive
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never came true:", what)
		}
	}
}

func TestNoChildOutlivesOnceover(t *testing.T) {
	if testing.Short() {
		t.Skip("takes several seconds")
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			pids := t.TempDir()
			// The shell makes the copier a grandchild, and its sleep keeps the zombie frozen for a while.
			check := exec.Command("onceover", "check", "--in", "in", "--out", "out", "--guarantee", "at-least-once", "--faults", "zombie",
				"--results", t.TempDir(), "--", "sh", "-c", "sleep $ONCEOVER_INSTANCE; copier least; true")
			check.Env = append(os.Environ(), "PIDS="+pids, "TMPDIR="+t.TempDir())
			if err := check.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = check.Process.Kill() }()
			eventually(t, "a copier is frozen", func() bool { return slices.Contains(states(t, pids), "T") })
			if err := check.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if _ = check.Wait(); signal == syscall.SIGINT && check.ProcessState.ExitCode() != 3 {
				t.Errorf("an interrupted check ended with %v, not as inconclusive", check.ProcessState)
			}
			eventually(t, "every copier has ended", func() bool { return len(states(t, pids)) == 0 })
		})
	}
}
