package harness_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/onceover-dev/onceover/faults"
	"github.com/onceover-dev/onceover/harness"
	"github.com/onceover-dev/onceover/properties"
)

func TestFailingTestsKeepAReportEach(t *testing.T) {
	if claim := os.Getenv("ONCEOVER_TEST_CLAIM"); claim != "" {
		s := soundSpec()
		s.Guarantee, s.Cases, s.Faults = properties.Guarantee(claim), t.TempDir(), []string{"crash"}
		for _, name := range []string{"a:b", "a+b"} {
			t.Run(name, func(t *testing.T) { harness.Check(t, s) })
		}
		t.Run("drawn", func(t *testing.T) {
			rig := harness.NewRig(t, s)
			scenario := harness.Scenario{Events: []harness.Record{{Value: []byte("a")}}, Faults: faults.MustParse("crash before offset-commit 1")}
			rapid.Check(t, func(t *rapid.T) { rig.Check(t, scenario) })
		})
		return
	}
	dir := t.TempDir()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	runTests := func(claim properties.Guarantee, pattern string) (summaries []string, output string) {
		cmd := exec.Command(self, "-test.short", "-test.run", "^"+t.Name()+"$/"+pattern)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "ONCEOVER_TEST_CLAIM="+string(claim))
		printed, _ := cmd.CombinedOutput()
		summaries, _ = filepath.Glob(filepath.Join(dir, "onceover-results", "*", "summary.md"))
		return summaries, string(printed)
	}
	says := func(path, phrase string) {
		text, _ := os.ReadFile(path)
		mentions(t, string(text), phrase)
	}

	summaries, output := runTests(properties.ExactlyOnce, ".")
	pages := regexp.MustCompile(`report +(.*index.html)`).FindAllStringSubmatch(output, -1)
	if len(summaries) != 3 || len(pages) != 3 || len(slices.CompactFunc(pages, slices.Equal)) != 3 {
		t.Fatalf("three tests left %q:\n%s", summaries, output)
	}
	for i, test := range []string{"a:b", "a+b", "drawn"} {
		says(pages[i][1], "duplicated here")
		says(filepath.Join(filepath.Dir(pages[i][1]), "summary.md"), regexp.QuoteMeta(test))
	}
	if summaries, output = runTests(properties.AtLeastOnce, "a:b"); len(summaries) != 3 {
		t.Fatalf("a pass left %q:\n%s", summaries, output)
	}
	says(pages[0][1], "at-least-once holds")
}
