package engine

import (
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/replica"
)

const (
	// apiServerHost is reserved, so it can resolve to nothing real. Plain HTTP makes
	// client-go choose http.DefaultTransport for a configuration with none of its own.
	apiServerHost = "kubernetes.ctrlsim.invalid"
	apiServerURL  = "http://" + apiServerHost
	// userAgent is also the name of the controller's field manager, as it is for
	// a kubebuilder project's binary.
	userAgent = "manager"
)

// Env is one replica's way to the cluster and the services. Any goroutine may
// call its exported methods.
type Env struct {
	run     *run
	replica *replica.Replica
	user    apiserver.User
	// driver marks the Env of a Go test, whose calls meet no fault and are not counted.
	driver bool
	// disturbed says that a fault has hit one of its calls.
	disturbed bool
	// lastRefusal is the last call from outside a reconcile that the API server refused.
	lastRefusal *trace.Event
	deadCalls   atomic.Int64

	mutex   sync.Mutex
	jitters map[string]int64
}

// killed reports whether the replica is dead, or the one whose goroutine calls: a
// package-level variable can give that one the client of its successor.
func (e *Env) killed() bool {
	owner := e.run.world.Owner()
	return e.replica.Dead() || owner != nil && owner.Dead()
}

// Config decodes the scenario's config.
func (e *Env) Config(into any) error {
	e.run.calls.configRead.Store(true)
	err := e.run.Plan.Config.Decode(into)
	e.run.stopOn(err) // even if the caller drops it
	return err
}

// HTTPClient returns a client whose requests reach a service.
func (e *Env) HTTPClient(service string) *http.Client {
	return &http.Client{Transport: &serviceTransport{env: e, service: service}}
}

// Jitter returns the next draw of a named stream.
func (e *Env) Jitter(key string) float64 {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.jitters == nil {
		e.jitters = map[string]int64{}
	}
	e.jitters[key]++
	return e.run.key.With("jitter", e.replica.Identity, key).Int(e.jitters[key]).Float()
}

func (e *Env) restConfig() *rest.Config {
	config := &rest.Config{
		Host:      apiServerURL,
		Transport: &apiTransport{env: e},
		UserAgent: userAgent,
		// As ctrl.GetConfig has it. Zero would mean five a second.
		QPS: -1,
	}
	if !e.run.scheduler.Virtual() {
		// A real server's watch is cut into events, for faults to choose from, only in JSON.
		config.ContentType = runtime.ContentTypeJSON
	}
	return config
}

func (r *run) checkConfigRead() error {
	if pos, given := r.Plan.Config.Given(); given && !r.calls.configRead.Load() {
		return pos.Errorf("system %q never called Env.Config, so nothing reads `config`", r.System.Name)
	}
	return nil
}
