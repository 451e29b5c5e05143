package engine

import (
	"context"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

func runOnRealCluster(context.Context, *Spec) (*Outcome, error) {
	return nil, input.Errorf("this build has no envtest backend")
}
