// Package supervise gives each run a fresh child process of the running
// binary, so that runs share no state, use every core, and cannot take the
// caller down with them. A [Pool] spares that cost where a run has no state to share.
//
// The binary calls [Serve] first thing in main or TestMain, and [Run] for each run.
package supervise

import (
	"reflect"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Job is one run, in a form that crosses to another process.
type Job struct {
	Source  Source
	Variant string
	Seed    int64
	Set     map[string]string
	Until   *time.Duration
	Backend string
	Cover   string
	// Trace and Dump name the files that the child writes, if they are not empty.
	Trace, Dump string
	// EndState, if it is not nil, asks for what the run leaves behind.
	EndState *endstate.Request
}

// Options gives the job's options, but for its files.
func (j Job) Options() sim.Option {
	return func(o *runopts.Options) {
		o.Variant, o.Seed, o.Set, o.Until, o.Backend = j.Variant, j.Seed, j.Set, j.Until, j.Backend
		o.Cover = j.Cover
	}
}

// Source is a scenario by its text, so that every run sees what was validated,
// even if the file changes or was a pipe.
type Source struct {
	System, Name string
	// File is a path on disk, or in System.Scenarios if Embedded.
	File     string
	Embedded bool
	Data     []byte
	// Codeless says that the system has no code: the scenario's programs are all that runs.
	Codeless bool
}

// SourceOf describes a scenario of a system. Embedded says that it came from System.Embedded.
func SourceOf(system sim.System, scenario *sim.Scenario, embedded bool) Source {
	return Source{
		System: system.Name, Name: scenario.Name(), File: scenario.File(), Embedded: embedded, Data: scenario.Source(),
		Codeless: reflect.ValueOf(system).IsZero(),
	}
}

// Reader returns the function that reads the files beside the scenario.
func (s Source) Reader(system sim.System) func(relative string) ([]byte, error) {
	if s.Embedded {
		return yamldoc.BesideIn(system.Scenarios, s.File)
	}
	return yamldoc.Beside(s.File)
}

// Load parses the scenario, which reads its files through read.
func (s Source) Load(read func(relative string) ([]byte, error)) (*sim.Scenario, error) {
	scenarios, err := sim.Parse(s.File, s.Data, read)
	if err != nil {
		return nil, err
	}
	for _, scenario := range scenarios {
		if scenario.Name() == s.Name {
			return scenario, nil
		}
	}
	return nil, input.Pos{File: s.File}.Errorf("there is no scenario %q", s.Name)
}
