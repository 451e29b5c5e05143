package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/realcluster"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
)

// longestRealRun is the limit of a run that has to wait out its duration.
const longestRealRun = 10 * time.Minute

// runOnRealCluster plays a spec in real time, against a real API server. The
// timeline, the services, the faults and the cluster's actors are the same as ever.
func runOnRealCluster(ctx context.Context, spec *Spec) (outcome *Outcome, err error) {
	if err := cmp.Or(checkRealTime(spec), Validate(spec)); err != nil {
		return nil, err
	}
	server, err := realcluster.Start(realcluster.Options{CRDs: spec.Files.CRDs, EnforceOwnerReferences: spec.Plan.Cluster.EnforceOwnerReferences})
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, server.Stop()) }()
	box, err := enterSandbox(ctx, spec)
	if err != nil {
		return nil, err
	}
	defer box.Leave()
	r := &run{Spec: spec, box: box, real: server}
	if err := kernel.InRealTime(ctx, spec.Options.Seed, r.play); err != nil {
		return nil, err
	}
	return r.outcome, nil
}

// checkRealTime refuses, before a server is started, what the backend cannot do.
func checkRealTime(spec *Spec) error {
	plan, what := spec.Plan, ""
	length := plan.Duration
	if until := spec.Options.Until; until != nil {
		length = *until
	}
	for _, crd := range spec.Files.CRDs {
		if convertsByWebhook(crd) {
			what = "call the conversion webhook of " + crd.Name
		}
	}
	switch {
	case length > longestRealRun:
		what = fmt.Sprintf("wait out a `duration` of %s: it runs in real time, for at most %s", trace.Clock(length), trace.Clock(longestRealRun))
	case len(plan.Clusters) > 0:
		what = "run further `clusters`: it starts one API server"
	case len(plan.Cluster.Deny) > 0:
		what = "honor `cluster.rbac.deny`: a real server's RBAC only grants"
	case !plan.Start.Equal(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)):
		what = "honor `start`: it runs on the real clock"
	case plan.Findings["lost-wakeup"] == "fail":
		what = "look for a lost-wakeup"
	}
	if what != "" {
		return input.Errorf("%s: the envtest backend cannot %s", plan.Name, what)
	}
	return nil
}
