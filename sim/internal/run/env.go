package run

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/ctrlsim/ctrlsim/sim/internal/process"
)

// Env is one replica's view of the run, behind sim.Env. Any goroutine may call its methods.
type Env struct {
	system *system
	launch process.Launch

	mutex   sync.Mutex
	jitters map[string]int64
}

// Config decodes the scenario's config.
func (e *Env) Config(into any) error {
	e.system.configRead.Store(true)
	err := e.system.run.Plan.Config.Decode(into)
	e.system.run.kernel.StopOn(err) // even if the caller drops it
	return err
}

// Call stands in front of a hand-written fake.
func (e *Env) Call(ctx context.Context, service, operation string) error {
	return e.system.run.services.Call(ctx, e.launch.Peer, service, operation)
}

// HTTPClient returns a client whose requests reach a service.
func (e *Env) HTTPClient(service string) *http.Client {
	return &http.Client{Transport: e.launch.Peer.Transport(e.system.run.services.Host(service))}
}

// Jitter returns the next draw of a named stream.
func (e *Env) Jitter(key string) float64 {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.jitters[key]++
	return e.system.run.kernel.Seed.With("jitter", fmt.Sprintf("%s_%d", e.launch.Peer.Actor, e.launch.Life), key).Int(e.jitters[key]).Float()
}
