package engine

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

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
	deadCalls atomic.Int64

	mutex   sync.Mutex
	jitters map[string]int64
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

// startDriver runs a Go test beside the timeline, and ends the run when it returns.
func (r *run) startDriver() {
	if r.Options.Drive == nil {
		return
	}
	env := &Env{run: r, user: apiserver.Admin, driver: true}
	env.replica = r.world.New(replica.Config{Actor: scenarioActor})
	r.register(env)
	config := env.restConfig()
	config.UserAgent = scenarioActor
	ctx, cancel := context.WithCancel(replica.WithCaller(context.Background(), replica.Caller{Replica: env.replica}))
	go func() {
		<-env.replica.Killed()
		cancel()
	}()
	r.scheduler.After(0, func() {
		go func() {
			defer env.replica.Park("done", func() { r.scheduler.Stop(nil) })
			r.Options.Drive(ctx, config)
		}()
	})
}
