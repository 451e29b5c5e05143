package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/sim"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr,omitempty"`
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
	Skipped *junitProblem `xml:"skipped"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes JUnit XML: a suite for each scenario, and a test case for each
// run. So that a part does not pass for the whole, a partial run that has not
// failed counts as skipped, and unfinished, which says why runs are missing if it
// is not nil, becomes a test case in error.
func JUnit(w io.Writer, runs []*sim.Result, replay Replay, unfinished error) error {
	return runSuites(runs, replay, unfinished).write(w)
}

func runSuites(runs []*sim.Result, replay Replay, unfinished error) *junitSuites {
	all := &junitSuites{junitCounts: junitCounts{Name: "ctrlsim"}}
	for _, s := range summary.Of(runs) {
		var cases []junitCase
		for _, g := range s.Groups {
			for _, r := range g.Runs {
				cases = append(cases, testCase(g.Case, r, replay))
			}
		}
		all.add(printable.Line(s.Name), cases...)
	}
	if unfinished != nil {
		text := printable.Text(unfinished.Error())
		message, _, _ := strings.Cut(text, "\n")
		all.add("ctrlsim", junitCase{Class: "ctrlsim", Name: "all runs finish", Error: &junitProblem{message, text}})
	}
	return all
}

func (all *junitSuites) add(name string, cases ...junitCase) {
	suite := junitSuite{junitCounts{Name: name}, cases}
	for _, c := range cases {
		suite.count(c)
		all.count(c)
	}
	all.Suites = append(all.Suites, suite)
}

func (n *junitCounts) count(c junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func (all *junitSuites) write(w io.Writer) error {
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
		test.Out += printable.Line(metric) + ": " + summary.Spread(one, metric) + "\n"
	}
	test.Out += summary.Findings(results.Group{Case: c, Runs: one})
	if !r.Passed {
		test.Failure = &junitProblem{printable.Line(summary.Verdict(one)), summary.Story(r, replay)}
	} else if r.Partial {
		test.Skipped = &junitProblem{Message: "partial: the run was stopped early, and only the invariants were judged"}
	}
	return test
}
