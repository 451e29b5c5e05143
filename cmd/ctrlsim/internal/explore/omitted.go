package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Omission is a check that the runs with added faults leave out, or a part of one.
type Omission struct {
	Check string `json:"check"`
	// Part is the CEL that is left out, and empty if all is.
	Part   string `json:"part,omitempty"`
	Reason string `json:"reason"`
}

func (x *explorer) omit(check, reason string) {
	x.omitted = slices.DeleteFunc(x.omitted, func(o Omission) bool { return o.Check == check })
	x.omitted = append(x.omitted, Omission{Check: check, Reason: reason})
	x.doc.lasting = slices.DeleteFunc(x.doc.lasting, func(e runopts.Expectation) bool { return e.Name == check })
}

// omitByText leaves out what the scenario's text, or the user, says a fault may break.
func (x *explorer) omitByText() error {
	var names []string
	for _, e := range x.Outline.Expect {
		if names = append(names, e.Name); e.Lasting == "" {
			x.omit(e.Name, e.Fragile[0].Reason)
			continue
		}
		x.doc.lasting = append(x.doc.lasting, e)
		for _, part := range e.Fragile {
			x.omitted = append(x.omitted, Omission{e.Name, input.Excerpt(part.Source), part.Reason})
		}
	}
	for _, name := range x.Ignore {
		if part, ok := strings.CutPrefix(name, EndState+":"); name != EndState && (!ok || part == "") && !slices.Contains(names, name) {
			return input.Errorf("--ignore: %s", input.Unknown("expectation", name, append(names, EndState)))
		}
		x.omit(name, "--ignore names it")
	}
	for _, section := range sections {
		for i, step := range items(x.doc.root.Get(section)) {
			name := fmt.Sprintf("%s[%d]", section, i)
			switch {
			case disturbs(step) && x.NoScripted:
				x.omit(name, "--no-scripted-faults takes the step out")
			case scalar(step.Get("optional")) == "true":
			case disturbs(step):
				x.omit(name, "an added fault may come first")
			case step.Get("when") != nil:
				x.omit(name, "a fault may skip the state that it waits for")
			}
		}
	}
	return nil
}

// brokenBy gives the expectations that hold in the scenario as it is written,
// but not in a run that the search has changed without adding a fault.
func (x *explorer) brokenBy(control trial, written *sim.Result) []string {
	return slices.DeleteFunc(slices.Clone(control.symptoms), func(name string) bool {
		return !x.doc.isLasting(name) || !slices.ContainsFunc(written.Checks, func(c sim.Check) bool { return c.Name == name && c.Passed })
	})
}

// omitExcused leaves out what has been excused in a run.
func (x *explorer) omitExcused(excused []string) {
	for _, check := range slices.Compact(slices.Sorted(slices.Values(excused))) {
		if _, isStep := stepOf(check); isStep {
			x.omit(check, "in some runs it missed its target, and it cannot be put off")
		} else {
			x.omit(check, "even without a fault, it does not hold in a longer run")
		}
	}
}

// grouped joins the checks that are left out whole for one reason.
func grouped(all []Omission) []Omission {
	var out []Omission
	for _, o := range all {
		if i := slices.IndexFunc(out, func(first Omission) bool { return first.Reason == o.Reason && first.Part+o.Part == "" }); i >= 0 {
			out[i].Check = strings.Join([]string{out[i].Check, o.Check}, ", ")
		} else {
			out = append(out, o)
		}
	}
	return out
}
