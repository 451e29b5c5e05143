package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/sim"
)

// report is all that the page's scripts are given.
type report struct {
	States    []stateName `json:"states"`
	Scenarios []*scenario `json:"scenarios"`
	Headline  *Headline   `json:"headline,omitempty"`
	Caveats   []string    `json:"caveats,omitempty"`
}

type scenario struct {
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Variants    []*variant `json:"variants"`
}

// A variant holds the runs that differ only in their seed.
type variant struct {
	Name string            `json:"name"`
	Set  map[string]string `json:"set"`
	// Label tells it from the scenario's other variants.
	Label string        `json:"label"`
	Runs  []*sim.Result `json:"runs"`
	// Stories tell of the first run with a trace, and of the first such run that failed.
	Stories []*story `json:"stories"`

	indexes []int // of Runs, among all runs
}

func build(runs []*sim.Result, traces Traces) (*report, error) {
	r := &report{States: stateNames[:], Scenarios: []*scenario{}}
	scenarios, variants := map[string]*scenario{}, map[[2]string]*variant{}
	for i, run := range runs {
		s := scenarios[run.Scenario]
		if s == nil {
			s = &scenario{Name: run.Scenario}
			scenarios[run.Scenario], r.Scenarios = s, append(r.Scenarios, s)
		}
		key := [2]string{run.Scenario, label(run)}
		v := variants[key]
		if v == nil {
			v = &variant{Name: run.Variant, Set: run.Set, Label: key[1], Stories: []*story{}}
			variants[key], s.Variants = v, append(s.Variants, v)
		}
		v.Runs, v.indexes = append(v.Runs, run), append(v.indexes, i)
	}
	if traces == nil {
		return r, nil
	}
	for _, s := range r.Scenarios {
		for _, v := range s.Variants {
			if err := v.readStories(traces, limitsFor(len(variants))); err != nil {
				return nil, err
			}
			if len(v.Stories) > 0 {
				s.Description = v.Stories[0].description
			}
		}
	}
	return r, nil
}

func label(run *sim.Result) string {
	words := []string{run.Variant}
	for _, param := range slices.Sorted(maps.Keys(run.Set)) {
		words = append(words, param+"="+run.Set[param])
	}
	return strings.Join(words, " ")
}

func (v *variant) readStories(traces Traces, limit limits) error {
	for i, run := range v.Runs {
		if run.Passed && len(v.Stories) > 0 {
			continue
		}
		s, err := openStory(traces, v.indexes[i], run, limit)
		if err != nil {
			return fmt.Errorf("reading the trace of %s/%s, seed %d: %w", run.Scenario, run.Variant, run.Seed, err)
		}
		if s == nil {
			continue
		}
		v.Stories = append(v.Stories, s)
		if !run.Passed {
			break
		}
	}
	return nil
}

func openStory(traces Traces, index int, run *sim.Result, limit limits) (*story, error) {
	file, err := traces(index)
	if err != nil || file == nil {
		return nil, err
	}
	defer file.Close()
	return readStory(file, run, limit)
}
