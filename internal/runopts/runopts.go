// Package runopts owns the options of one run. Package sim exports those that a
// program needs. Observe, Drive, Outline and Applied serve the command line and simtest alone.
package runopts

import (
	"context"
	"io"
	"time"

	"k8s.io/client-go/rest"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// Options selects one run of a scenario and what is kept of it.
type Options struct {
	Seed    int64
	Variant string
	// Set overrides params; each value is YAML.
	Set map[string]string
	// Trace receives the event stream as JSON Lines.
	Trace io.Writer
	// Observe sees every event but logs, in order, while the run waits.
	Observe func(*trace.Event)
	// Until ends the run early. Only the invariants are then judged.
	Until *time.Duration
	// Dump receives the cluster's objects at the end, as YAML documents.
	Dump io.Writer
	// Drive is a test that plays the scenario's part. It runs on virtual time
	// with an administrator's client configuration, and the run ends when it returns.
	Drive func(context.Context, *rest.Config)
	// Outline, if it is not nil, is filled in once the variant has been read.
	Outline *Outline
	// Applied, if it is not nil, is given the objects of the last `apply` that was read,
	// rendered but not yet checked. Validate then only reads the scenario.
	Applied *[]*yamldoc.Node
	// Building says what Validate does about programs.
	Building Building
	// Cover names the folder for the coverage of programs, or is empty.
	Cover string
	// NoShortCuts leaves all to Kubernetes' own code, for the tests which check that the run is then the same.
	NoShortCuts bool
	// Backend is empty for the simulated cluster, or Envtest.
	Backend string
}

// Building is what Validate does about programs. By default it checks the variant, and builds them.
type Building int

const (
	// NoBuild checks what needs no binary.
	NoBuild Building = iota + 1
	// OnlyBuild checks nothing in a scenario that has nothing to build.
	OnlyBuild
)

// Envtest is the backend with a real API server, in real time.
const Envtest = "envtest"
