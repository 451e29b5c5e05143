package app

import (
	"errors"
	"slices"

	"github.com/spf13/pflag"

	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// selection is the flags that narrow and adjust the scenarios that the arguments name.
type selection struct {
	scenario string
	variants []string
	sets     []string
	// cover is a flag of the commands that make whole runs.
	cover string
}

// oneValueUsage describes --set for a command that takes no list of values.
const oneValueUsage = "override a param, as `param=value` with the value in YAML; may be repeated"

func (s *selection) register(flags *pflag.FlagSet, variantUsage string) {
	flags.StringVar(&s.scenario, "scenario", "", "select the scenario with this `name` from a file or folder that has several")
	flags.StringSliceVar(&s.variants, "variant", nil, variantUsage)
	flags.StringArrayVar(&s.sets, "set", nil, "override a param, as `param=value` with the value in YAML; a list such as hosts=10,100 runs each value; may be repeated")
}

// task is a job, and the scenario that it was made from.
type task struct {
	supervise.Job
	choice choice
}

// cases gives a valid task for each selected scenario, variant and set of
// params. Its error tells of every scenario that is not valid.
func (s selection) cases(from systems, args []string) ([]task, error) {
	sweep, err := parseSweep(s.sets)
	if err != nil {
		return nil, err
	}
	chosen, err := from.choose(args)
	if err == nil {
		if chosen, err = s.narrow(chosen, sweep); err != nil {
			return nil, err
		}
	}
	errs := []error{err}
	var tasks []task
	for _, one := range chosen {
		valid, err := s.expand(one, sweep)
		tasks, errs = append(tasks, valid...), append(errs, err)
	}
	return tasks, errors.Join(errs...)
}

// narrow applies --scenario and --variant, and refuses a flag that applies to no scenario.
func (s selection) narrow(chosen []choice, sweep sweep) ([]choice, error) {
	known := func(names func(choice) []string) (all []string) {
		for _, c := range chosen {
			all = append(all, names(c)...)
		}
		return all
	}
	if s.scenario != "" {
		if names := known(func(c choice) []string { return []string{c.Name()} }); !slices.Contains(names, s.scenario) {
			return nil, input.Errorf("--scenario: %s", input.Unknown("scenario", s.scenario, names))
		}
		chosen = where(chosen, func(c choice) bool { return c.Name() == s.scenario })
	}
	for _, variant := range s.variants {
		if variants := known(choice.Variants); !slices.Contains(variants, variant) {
			return nil, input.Errorf("--variant: %s", input.Unknown("variant", variant, variants))
		}
	}
	chosen = where(chosen, func(c choice) bool { return slices.ContainsFunc(c.Variants(), s.wants) })
	for _, one := range sweep {
		if params := known(choice.Params); !slices.Contains(params, one.param) {
			return nil, input.Errorf("--set: %s", input.Unknown("param", one.param, params))
		}
	}
	return chosen, nil
}

func (s selection) wants(variant string) bool {
	return len(s.variants) == 0 || slices.Contains(s.variants, variant)
}

// expand validates every variant, selected or not: a file with a mistake in it never runs.
// It builds only the programs of those that are selected.
func (s selection) expand(c choice, sweep sweep) ([]task, error) {
	var tasks []task
	for _, variant := range c.Variants() {
		sets, building := []map[string]string{nil}, withoutBuilding
		if s.wants(variant) {
			sets, building = sweep.over(c.Params()), func(*runopts.Options) {}
		}
		for _, set := range sets {
			job := supervise.Job{Source: c.source(), Variant: variant, Seed: c.Seed(), Set: set, Cover: s.cover}
			if err := sim.Validate(c.system, c.Scenario, job.Options(), building); err != nil {
				return nil, err
			}
			if s.wants(variant) {
				tasks = append(tasks, task{job, c})
			}
		}
	}
	return tasks, nil
}

func withoutBuilding(o *runopts.Options) { o.Building = runopts.NoBuild }
