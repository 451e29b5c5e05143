// Package suite owns what the test frameworks' adapters share: turning a folder
// of scenarios into cases or benchmarks, and a case into a verdict in words.
package suite

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Scenario is a scenario with a case for each chosen variant.
type Scenario struct {
	Name  string
	Cases []Case
}

// Case is one run.
type Case struct {
	system   sim.System
	scenario *sim.Scenario
	embedded bool
	options  runopts.Options
}

// Read reads the scenarios at path or, if that is empty, the system's own.
func Read(system sim.System, path string) ([]*sim.Scenario, error) {
	if path != "" {
		return sim.LoadAll(path)
	}
	scenarios, err := system.Embedded()
	if err == nil && len(scenarios) == 0 {
		err = input.Errorf("system %q embeds no scenario; give a file or a folder", system.Name)
	}
	return scenarios, err
}

// Load gives the cases of the scenarios that Read finds. A variant or a param in
// opts applies to the scenarios that have it, and is bad input if none has.
func Load(system sim.System, path string, opts []sim.Option) ([]Scenario, error) {
	scenarios, err := Read(system, path)
	if err != nil {
		return nil, err
	}
	var all []Scenario
	var variants, params []string
	var asked runopts.Options
	for _, s := range scenarios {
		asked = runopts.Options{Seed: s.Seed()}
		for _, apply := range opts {
			apply(&asked)
		}
		variants, params = append(variants, s.Variants()...), append(params, s.Params()...)
		one := Scenario{Name: s.Name()}
		for _, variant := range s.Variants() {
			if asked.Variant == "" || asked.Variant == variant {
				o := asked
				o.Variant, o.Set = variant, maps.Clone(asked.Set)
				maps.DeleteFunc(o.Set, func(name, _ string) bool { return !slices.Contains(s.Params(), name) })
				one.Cases = append(one.Cases, Case{system, s, path == "", o})
			}
		}
		if one.Cases != nil {
			all = append(all, one)
		}
	}
	if all == nil {
		return nil, input.Errorf("%s", input.Unknown("variant", asked.Variant, variants))
	}
	for _, name := range slices.Sorted(maps.Keys(asked.Set)) {
		if !slices.Contains(params, name) {
			return nil, input.Errorf("%s", input.Unknown("param", name, params))
		}
	}
	return all, nil
}

// Variant names the case among those of its scenario.
func (c Case) Variant() string { return c.options.Variant }

// Isolated reports whether the case gets a process of its own. A child could
// neither write to the caller's trace or dump, nor add to its coverage.
func (c Case) Isolated() bool {
	return served(c.system) && c.options.Trace == nil && c.options.Dump == nil && testing.CoverMode() == ""
}

// Run makes the run. The report is for people: the figures, the findings and,
// for a failure, its story and then replay, unless that is empty.
func (c Case) Run(ctx context.Context, replay string) (report string, passed bool) {
	var outcome supervise.Outcome
	options := func(o *runopts.Options) { *o = c.options }
	if c.Isolated() {
		// This builds the programs, which a child cannot.
		if outcome.Err = sim.Validate(c.system, c.scenario, options, func(o *runopts.Options) { o.Building = runopts.OnlyBuild }); outcome.Err != nil {
			return Report(outcome, replay)
		}
		outcome = supervise.Run(ctx, supervise.Job{
			Source:  supervise.SourceOf(c.system, c.scenario, c.embedded),
			Variant: c.options.Variant, Seed: c.options.Seed, Set: c.options.Set, Until: c.options.Until, Backend: c.options.Backend, Cover: c.options.Cover,
		})
	} else {
		outcome.Result, outcome.Err = sim.Run(ctx, c.system, c.scenario, options)
	}
	return Report(outcome, replay)
}

// Report words the outcome of a run for a test's log.
func Report(outcome supervise.Outcome, replay string) (report string, passed bool) {
	// The race detector fails a test only in the process that saw the race.
	if outcome.Raced() {
		outcome.Err = errors.Join(outcome.Err, errors.New("the race detector found a race"))
	}
	var text strings.Builder
	if outcome.Err == nil {
		outcome.Err = summary.Table(&text, []*sim.Result{outcome.Result}, func(*sim.Result) string { return replay })
	}
	if outcome.Err != nil {
		text.WriteString(printable.Text(outcome.Err.Error()) + "\n")
	}
	passed = outcome.Err == nil && outcome.Result.Passed
	if outcome.Output != "" && !passed {
		text.WriteString("\nthe process printed:\n" + printable.Text(outcome.Output))
	}
	return text.String(), passed
}
