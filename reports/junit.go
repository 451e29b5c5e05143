package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/results"
	"github.com/ctrlsim/ctrlsim/sim"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes JUnit XML: a suite for each scenario, and a test case for each
// run. If unfinished is not nil, it says why runs are missing, and becomes a
// test case in error, so that a part does not pass for the whole.
func JUnit(w io.Writer, runs []*sim.Result, replay Replay, unfinished error) error {
	all := junitSuites{junitCounts: junitCounts{Name: "ctrlsim", Tests: len(runs), Failures: count(runs, failed)}}
	for _, s := range summarize(runs) {
		suite := junitSuite{junitCounts: junitCounts{Name: printable.Line(s.scenario)}}
		for _, g := range s.groups {
			suite.Tests += len(g.Runs)
			suite.Failures += count(g.Runs, failed)
			for _, r := range g.Runs {
				suite.Cases = append(suite.Cases, testCase(g.Case, r, replay))
			}
		}
		all.Suites = append(all.Suites, suite)
	}
	if unfinished != nil {
		text := printable.Text(unfinished.Error())
		message, _, _ := strings.Cut(text, "\n")
		all.Tests, all.Errors = all.Tests+1, 1
		all.Suites = append(all.Suites, junitSuite{
			junitCounts{Name: "ctrlsim", Tests: 1, Errors: 1},
			[]junitCase{{Class: "ctrlsim", Name: "all runs finish", Error: &junitProblem{message, text}}},
		})
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}

func testCase(c results.Case, r *sim.Result, replay Replay) junitCase {
	one := []*sim.Result{r}
	test := junitCase{
		Class: printable.Line(c.Scenario),
		Name:  printable.Line(fmt.Sprintf("%s seed %d", strings.TrimSpace(c.Variant+" "+c.Set), r.Seed)),
	}
	for _, metric := range results.Metrics(one) {
		test.Out += printable.Line(metric) + ": " + spread(one, metric) + "\n"
	}
	test.Out += findings(results.Group{Case: c, Runs: one})
	if !r.Passed {
		test.Failure = &junitProblem{printable.Line(verdict(one)), story(r, replay)}
	}
	return test
}
