// Package sandbox owns what a run borrows from its process: the environment, the
// default HTTP transport, global randomness and global loggers. Only one run can
// have them at a time.
//
// A controller that is not modified reaches for these through other packages'
// globals, so this package, and no other, replaces those. Its test asks each
// library whether it still heeds its global.
package sandbox

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/tools/metrics"
)

var turn = make(chan struct{}, 1)

// Sandbox is the process, as one run has it.
type Sandbox struct {
	undo    []func()
	network atomic.Pointer[Network]
	logger  atomic.Pointer[logr.Logger]
	random  lockedReader
}

// Settings is what a run puts in the place of the process's own.
type Settings struct {
	// Env has the scenario's environment variables.
	Env map[string]string
	// Server and Namespace are what a kubeconfig says.
	Server, Namespace string
	// Throttled hears of each wait in a Kubernetes client's own rate limiter.
	Throttled metrics.LatencyMetric
	// Virtual says that the run is on virtual time.
	Virtual bool
}

// Enter waits for the process and takes it over. Call it and Leave outside the bubble.
func Enter(ctx context.Context, settings Settings) (*Sandbox, error) {
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	s := &Sandbox{undo: []func(){func() { <-turn }}}
	s.takeCollector()
	if settings.Virtual {
		s.takeOneProcessor()
	}
	if err := s.takeEnvironment(settings); err != nil {
		s.Leave()
		return nil, err
	}
	s.takeNetwork()
	s.takeLoggers()
	s.takeRandomness()
	replace(s, &metrics.RateLimiterLatency, settings.Throttled)
	// The second handler slows errors down, by a clock reading from before the bubble.
	replace(s, &utilruntime.ErrorHandlers, utilruntime.ErrorHandlers[:min(1, len(utilruntime.ErrorHandlers))])
	// A container is on UTC. Every goroutine reads time.Local, so it is written only if it must be.
	if zone, _ := time.Now().Zone(); zone != "UTC" {
		replace(s, &time.Local, time.UTC)
	}
	return s, nil
}

// Leave gives everything back.
func (s *Sandbox) Leave() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
}

func replace[T any](s *Sandbox, variable *T, value T) {
	before := *variable
	*variable = value
	s.undo = append(s.undo, func() { *variable = before })
}
