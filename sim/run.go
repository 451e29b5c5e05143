package sim

import (
	"context"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
)

// Validate checks one variant of a scenario against a system without running
// any of the system's controllers. Run does the same first.
func Validate(system System, scenario *Scenario, opts ...Option) error {
	var options runopts.Options
	for _, opt := range opts {
		opt(&options)
	}
	if options.Building == runopts.OnlyBuild && !scenario.file.MayBuild() {
		return nil
	}
	spec, err := prepare(system, scenario, opts)
	if err != nil || spec.Options.Applied != nil {
		return err
	}
	return run.Validate(spec)
}

// Run replays one variant of a scenario against a system, in this process. A
// failed check is no error: it is in the Result.
//
// Runs take turns, because for its length a run takes over what the process
// shares: environment variables, http.DefaultTransport, math/rand and the
// loggers of klog and controller-runtime. Package-level state of the controller
// lasts from one run into the next; the command line avoids that with a process
// for each run.
func Run(ctx context.Context, system System, scenario *Scenario, opts ...Option) (*Result, error) {
	spec, err := prepare(system, scenario, opts)
	if err != nil {
		return nil, err
	}
	outcome, err := run.Run(ctx, spec)
	if err != nil {
		return nil, err
	}
	return newResult(spec.Options, spec, outcome), nil
}

func newResult(options runopts.Options, spec *run.Spec, outcome *run.Outcome) *Result {
	result := &Result{
		Scenario:           spec.Plan.Name,
		Variant:            spec.Plan.Variant,
		Seed:               options.Seed,
		Set:                options.Set,
		Passed:             outcome.Passed,
		Partial:            options.Until != nil,
		ConvergenceSeconds: seconds(outcome.Convergence),
		RecoverySeconds:    seconds(outcome.Recovery),
		Metrics:            outcome.Metrics,
		Show:               spec.Plan.Show,
		Checks:             make([]Check, len(outcome.Checks)),
		Findings:           make([]Finding, len(outcome.Findings)),
		TraceHash:          outcome.TraceHash,
		ScenarioHash:       spec.Plan.Digest,
		Build:              "plain",
		Backend:            options.Backend,
	}
	if result.Lacks = outcome.Lacks; !result.Passed {
		result.Log, result.StartupLines = outcome.Log, outcome.StartupLines
	}
	if patched.Enabled {
		result.Build = "patched"
	}
	for _, m := range spec.Plan.Measures {
		if m.Better == "" {
			continue
		}
		if result.Better == nil {
			result.Better = map[string]string{}
		}
		result.Better[m.Name] = m.Better
	}
	for i, check := range outcome.Checks {
		result.Checks[i] = newCheck(check)
	}
	for i, f := range outcome.Findings {
		result.Findings[i] = Finding{
			Kind: f.Kind, Message: f.Message, Controller: f.Controller, Object: f.Object, AtSeconds: f.AtSeconds, Evidence: f.Evidence,
		}
	}
	return result
}

func newCheck(c judge.Check) Check {
	check := Check{
		Name: c.Name, Passed: c.Passed, MustFail: c.MustFail, AtSeconds: c.AtSeconds, Events: c.Events,
		Expected: input.ShortLines(c.Expected), Message: input.ShortLines(c.Message),
	}
	for _, part := range c.Parts {
		check.Parts = append(check.Parts, input.ShortLines(part))
	}
	for _, suspect := range c.Suspects {
		suspect.Reason = input.ShortLines(suspect.Reason)
		check.Suspects = append(check.Suspects, Suspect(suspect))
	}
	return check
}

func seconds(d *time.Duration) *float64 {
	if d == nil {
		return nil
	}
	// One division keeps 720.03 from printing as 720.0300000000001.
	return new(float64(*d) / float64(time.Second))
}
