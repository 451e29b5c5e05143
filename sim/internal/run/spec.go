// Package run makes one run: it builds the parts from a plan, wires them together,
// runs the kernel, and returns the judge's verdict. It knows how none of them works.
package run

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/install"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge"
	"github.com/ctrlsim/ctrlsim/sim/internal/judge/measure"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
	"github.com/ctrlsim/ctrlsim/sim/internal/services"
	"github.com/ctrlsim/ctrlsim/sim/internal/timeline"
)

// Format is the scenario format, with what each part adds to it.
var Format = scenario.NewFormat(scenario.Vocabulary{
	Verbs: timeline.Verbs(), Measures: measure.Types(), Actors: actors.Defaults(), KubeVersion: apiserver.Version.GitVersion,
})

// System is the code of a sim.System. Only Scheme, Init and, beside programs, Setup may be nil.
type System struct {
	Name     string
	Scheme   *runtime.Scheme
	Models   map[string]func() services.Model
	Measures map[string]func() judge.GoMeasure
	Init     func() error
	Options  func(*manager.Options, *rest.Config, *Env) error
	Setup    func(context.Context, manager.Manager, *Env) error
}

// Spec is all that decides a run.
type Spec struct {
	System  System
	Files   *install.Files
	Plan    *scenario.Plan
	Options runopts.Options
}

// Outcome is what a run gives.
type Outcome struct {
	*judge.Verdict
	TraceHash string
	// Lacks names the figures that a program could not give, and Log has the programs' last lines.
	Lacks, Log []string
	// StartupLines has the indexes in Log of the lines from a start that went well.
	StartupLines []int
}
