package reports

import (
	"encoding/xml"
	"fmt"
	"io"
)

type junitTotals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit gives each result one test, whose name stays the same whatever the
// verdict, so that a CI server can follow it from run to run.
func (r Run) writeJUnit(w io.Writer) error {
	run := junitRun{junitTotals: junitTotals{Name: "onceover", Time: junitTime(r.Seconds)}}
	for _, result := range r.Results {
		run.add(result.junitCase())
	}
	if doubt := r.doubt(); doubt != "" {
		run.add(junitCase{Class: "onceover", Name: "the run is complete", Time: junitTime(0), Error: &junitProblem{Type: string(Inconclusive), Message: inert(doubt)}})
	}
	document, err := xml.MarshalIndent(run, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n%s\n", xml.Header, signedComment, document)
	}
	return err
}

func (r Result) junitCase() junitCase {
	test := junitCase{Class: inert(r.Name), Name: string(r.Guarantee), Time: junitTime(r.Seconds)}
	switch {
	case len(r.Violations) > 0:
		test.Failure = &junitProblem{Type: string(r.Violations[0].Kind), Message: inert(r.Headline()), Text: r.String()}
	case r.Verdict == Holds:
		test.Output = r.String()
	default:
		test.Error = &junitProblem{Type: string(r.Verdict), Message: inert(r.Reason), Text: r.String()}
	}
	return test
}

func (r *junitRun) add(test junitCase) {
	suite := junitSuite{junitTotals{Name: test.Class, Time: test.Time}, []junitCase{test}}
	for _, totals := range []*junitTotals{&r.junitTotals, &suite.junitTotals} {
		if totals.Tests++; test.Failure != nil {
			totals.Failures++
		} else if test.Error != nil {
			totals.Errors++
		}
	}
	r.Suites = append(r.Suites, suite)
}

func junitTime(seconds float64) string { return fmt.Sprintf("%.3f", seconds) }
