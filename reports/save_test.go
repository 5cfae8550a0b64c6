package reports_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onceover-dev/onceover/reports"
)

func saved(t *testing.T, run reports.Run) (page, junit, summary string) {
	t.Helper()
	dir := t.TempDir()
	must(t, run.Save(dir))
	return read(t, run.Report), read(t, filepath.Join(dir, "junit.xml")), read(t, filepath.Join(dir, "summary.md"))
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in\n%.3000s", phrase, text)
		}
	}
}

func TestRunOfTakesTheGravestVerdict(t *testing.T) {
	holds, unsure := covered("a"), reports.Result{Verdict: reports.Inconclusive, Seconds: 1}
	for want, results := range map[reports.Verdict][]reports.Result{
		reports.Holds: {holds, holds}, reports.Inconclusive: {holds, unsure, holds}, reports.Violated: {holds, lost(), unsure},
	} {
		if got := reports.RunOf(results...).Verdict; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if run := reports.RunOf(holds, unsure, lost()); run.Scenarios != 1207 || run.Seconds != 3 {
		t.Errorf("%d scenarios in %v s", run.Scenarios, run.Seconds)
	}
	if got := reports.RunOf().Verdict; got != reports.Inconclusive {
		t.Errorf("no result at all %s", got)
	}
}

func TestSaveLeavesOthersFilesAlone(t *testing.T) {
	dir, theirs := t.TempDir(), []string{"index.html", "junit.xml", "summary.md"}
	for _, name := range theirs {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o666))
	}
	for _, name := range []string{"first", "second"} {
		run := reports.RunOf(covered(name))
		must(t, run.Save(dir))
		for _, path := range []string{run.Report, filepath.Join(dir, "junit-2.xml"), filepath.Join(dir, "summary-2.md")} {
			mentions(t, read(t, path), name)
		}
	}
	for _, name := range theirs {
		if got := read(t, filepath.Join(dir, name)); got != "mine" {
			t.Errorf("%s became %q", name, got)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 6 {
		t.Errorf("the folder holds %v", entries)
	}
	run := reports.RunOf(lost())
	if err := run.Save(filepath.Join(dir, "index.html")); err == nil || run.Report != "" {
		t.Errorf("saving into a file gave %q, %v", run.Report, err)
	}
}

func TestSavedResultsRenderTheSame(t *testing.T) {
	var text bytes.Buffer
	must(t, nightly().WriteJSON(&text))
	var again reports.Run
	must(t, json.Unmarshal(text.Bytes(), &again))
	page, junit, summary := saved(t, nightly())
	if p, j, s := saved(t, again); p != page || j != junit || s != summary {
		t.Error("the report differs after a trip through JSON")
	}
	var top struct {
		Violations, Notices []struct{ Kind, Processor string }
	}
	must(t, json.Unmarshal(text.Bytes(), &top))
	if len(top.Violations) != 4 || top.Violations[0].Processor != "billing-1" || top.Violations[0].Kind != "lost" || len(top.Notices) != 1 {
		t.Errorf("the top of the JSON has %+v", top)
	}
}

func TestAResultWithoutATimelineShowsItsStory(t *testing.T) {
	result := lost()
	result.Violations[0].Timeline = nil
	page, _, _ := saved(t, reports.RunOf(result))
	mentions(t, page, "1.0s  #1 crashed  &lt;- crash after offset-commit 1")
}

type junitProblem struct {
	Type string `xml:"type,attr"`
	Text string `xml:",chardata"`
}

type junitFile struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Class   string       `xml:"classname,attr"`
		Name    string       `xml:"name,attr"`
		Failure junitProblem `xml:"failure"`
		Error   junitProblem `xml:"error"`
	} `xml:"testsuite>testcase"`
}

func TestJUnit(t *testing.T) {
	_, text, _ := saved(t, nightly())
	var file junitFile
	must(t, xml.Unmarshal([]byte(text), &file))
	var got []string
	for _, c := range file.Cases {
		got = append(got, strings.TrimSpace(c.Class+" "+c.Name+" "+c.Failure.Type+c.Error.Type))
	}
	want := []string{
		"soaked exactly-once", "sound exactly-once", "slow at-most-once inconclusive", "billing-1 at-least-once lost", "billing-2 at-least-once lost",
		"billing-3 at-least-once lost", "billing-4 at-least-once lost", "onceover the run is complete inconclusive",
	}
	if !slices.Equal(got, want) || file.Tests != 8 || file.Failures != 4 || file.Errors != 2 {
		t.Fatalf("%d tests, %d failures and %d errors: %q", file.Tests, file.Failures, file.Errors, got)
	}
	mentions(t, file.Cases[3].Failure.Text, "out never received TWO", "onceover replay lost.json")
}

func TestMarkdown(t *testing.T) {
	_, _, summary := saved(t, nightly())
	mentions(t, summary, "## ❌ 4 of 7 guarantees violated\n", "Shard 3 of 4 is missing.", "| ` sound ` | exactly-once | ✅ holds | 1,206 | 1,206 |\n",
		"| new | ` billing-2 ` |", "| still there | ` billing-1 ` |", "| gone | ` sound ` |", "onceover replay lost.json", "No fault fired.")
}

func TestMarkupStaysTextInEveryFile(t *testing.T) {
	page, junit, summary := saved(t, marked())
	if all := page + junit + summary; strings.ContainsAny(all, "\x1b\u202e") || strings.Contains(page+junit, "<marquee") {
		t.Error("a file holds raw markup or a control character")
	}
	var file junitFile
	must(t, xml.Unmarshal([]byte(junit), &file))
	mentions(t, file.Cases[0].Failure.Text, "never received "+printedMarkup[:60])
	for i, outside := range strings.Split(summary, "````") {
		if i%2 == 0 && (strings.Contains(outside, "marquee") || strings.Contains(outside, "@team")) {
			t.Errorf("%q is outside code", outside)
		}
	}
	mentions(t, summary, "``` \\| &amp;")
}

func TestLargeRunsStaySmall(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, large := range largeRuns() {
		page, _, summary := saved(t, large.run)
		if len(page) >= 5e6 || len(summary) >= 1<<20 {
			t.Errorf("%s: the page has %d bytes and the summary %d", large.name, len(page), len(summary))
		}
		violations := 0
		for _, result := range large.run.Results {
			violations += len(result.Violations)
		}
		if got := strings.Count(page, `class="panel violation`); got != violations {
			t.Errorf("%s: %d of %d violations are shown", large.name, got, violations)
		}
	}
}

func TestThinnedChartsKeepTheWorst(t *testing.T) {
	result := soaked(10_000, 5000)
	result.Soak.Samples[7777].Lag, result.Soak.Faults[1234].Recovery, result.Soak.Faults[4321].Recovery = 80_000, -1, 200
	page, _, _ := saved(t, reports.RunOf(result))
	mentions(t, page, "<span>80,000</span>", " 778,0 ", "never recovered", "recovered in 3 min 20 s", "<td>5,000<td>4 s<td>3 min 20 s<td>")
}
