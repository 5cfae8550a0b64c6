package harness

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/reports"
)

// Check fails the test unless the processor keeps its guarantee. A failing
// case is shrunk, saved under testdata/onceover, and replayed first from then on.
// Its report goes to a folder of the test's own under onceover-results.
//
// With -short it tries only one fault of each essential class. The environment
// variables ONCEOVER_SEED (a number, or "random") and ONCEOVER_SCENARIOS
// override the spec.
func Check(t *testing.T, spec Spec) reports.Result {
	t.Helper()
	spec.Name = cmp.Or(spec.Name, t.Name())
	spec.Cases = cmp.Or(spec.Cases, CasesDir(filepath.Join("testdata", "onceover"), spec.Name))
	err := spec.readEnvironment()
	var result reports.Result
	if err == nil {
		result, err = explore(t.Context(), spec, testing.Short())
	}
	if err != nil {
		t.Fatalf("onceover: %v", err)
	}
	saveReport(t, &result)
	if result.Verdict != reports.Holds {
		t.Errorf("\n%s", result)
	} else {
		t.Logf("\n%s", result)
	}
	return result
}

// A reporter is a test that has a name: a *testing.T or a *rapid.T.
type reporter interface {
	Helper()
	Name() string
	Logf(format string, args ...any)
}

// reportDirs maps each folder that this process gave out to its owner. The
// names are in lower case, for the file systems that ignore case.
var reportDirs sync.Map

// saveReport writes a failure's report. A pass only replaces the report of an earlier failure.
func saveReport(t reporter, result *reports.Result) {
	t.Helper()
	for i := range result.Violations {
		result.Violations[i].Replay = "go test -run " + reports.ShellQuote(runPattern(t.Name()))
	}
	var owner any = new(int)
	if _, drawn := t.(*rapid.T); drawn {
		owner = t.Name() // rapid fails again and again as it shrinks, and its last failure is the smallest
	}
	here, _ := os.Getwd() // without it the path is relative
	base := CasesDir(filepath.Join(here, "onceover-results"), t.Name())
	dir := base
	for n := 2; ; n++ {
		if holder, _ := reportDirs.LoadOrStore(strings.ToLower(dir), owner); holder == owner {
			break
		}
		dir = fmt.Sprintf("%s-%d", base, n)
	}
	if _, err := os.Stat(dir); err != nil && result.Verdict == reports.Holds {
		return
	}
	run := reports.RunOf(*result)
	if err := run.Save(dir); err != nil {
		t.Logf("onceover: the report was not written: %v", err)
	}
	result.Report = run.Report
}

func runPattern(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

func (s *Spec) readEnvironment() (err error) {
	switch seed := os.Getenv("ONCEOVER_SEED"); seed {
	case "":
	case "random":
		s.Seed = uint64(rand.Uint32())
	default:
		if s.Seed, err = strconv.ParseUint(seed, 10, 64); err != nil {
			return fmt.Errorf(`ONCEOVER_SEED is %q: give a number, or "random"`, seed)
		}
	}
	if count := os.Getenv("ONCEOVER_SCENARIOS"); count != "" {
		if s.Scenarios, err = strconv.Atoi(count); err != nil {
			return fmt.Errorf("ONCEOVER_SCENARIOS is %q: give a number", count)
		}
	}
	return nil
}
