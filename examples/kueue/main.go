// Kueue is ctrlsim's command line around the core controllers and the scheduler
// of the released Kueue. It repeats exactly only in the patched build.
package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	goruntime "runtime"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	configapi "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	queuecache "sigs.k8s.io/kueue/pkg/cache/queue"
	schedulercache "sigs.k8s.io/kueue/pkg/cache/scheduler"
	"sigs.k8s.io/kueue/pkg/constants"
	"sigs.k8s.io/kueue/pkg/controller/core"
	"sigs.k8s.io/kueue/pkg/controller/core/indexer"
	"sigs.k8s.io/kueue/pkg/scheduler"
	"sigs.k8s.io/kueue/pkg/scheduler/preemption/expectations"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed scenarios
var scenarios embed.FS

func system() sim.System {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(kueue.AddToScheme(scheme))
	return sim.System{
		Name:      "kueue",
		Scheme:    scheme,
		CRDs:      released("config/components/crd/bases"),
		RBAC:      released("config/components/rbac"),
		Scenarios: scenarios,
		Options:   configure,
		Setup:     setUp,
	}
}

// released opens a folder of Kueue's module. The binary records where the
// compiler read that module, so this needs neither the go command nor a network.
func released(folder string) fs.FS {
	pc := reflect.ValueOf(scheduler.New).Pointer()
	file, _ := goruntime.FuncForPC(pc).FileLine(pc)
	return os.DirFS(filepath.Join(filepath.Dir(file), "../..", folder))
}

// configure takes its defaults from the configuration that Kueue ships with.
func configure(options *ctrl.Options, client *rest.Config, env *sim.Env) error {
	config := struct {
		QPS             float32 `json:"qps"`
		Burst           int     `json:"burst"`
		WorkloadWorkers int     `json:"workloadWorkers"`
	}{QPS: 50, Burst: 100, WorkloadWorkers: 5}
	if err := env.Config(&config); err != nil {
		return err
	}
	client.QPS, client.Burst = config.QPS, config.Burst
	options.Controller.GroupKindConcurrency = map[string]int{"Workload." + kueue.GroupVersion.Group: config.WorkloadWorkers}
	return nil
}

func setUp(ctx context.Context, mgr ctrl.Manager, _ *sim.Env) error {
	if err := indexer.Setup(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	client, preemptions, requeuer := mgr.GetClient(), expectations.New(), queuecache.NewRequeuer()
	usage := schedulercache.New(client)
	queues := queuecache.NewManager(client, usage, requeuer, queuecache.WithPreemptionExpectations(preemptions))
	go usage.CleanUpOnContext(ctx)
	go queues.CleanUpOnContext(ctx)

	if name, err := core.SetupControllers(mgr, queues, usage, &configapi.Configuration{}, nil, preemptions, nil); err != nil {
		return fmt.Errorf("setting up the %s controller: %w", name, err)
	}
	if err := mgr.Add(requeuer); err != nil {
		return err
	}
	recorder := mgr.GetEventRecorderFor(constants.AdmissionName) //nolint:staticcheck // The scheduler takes this type of recorder.
	if err := mgr.Add(scheduler.New(queues, usage, client, recorder, scheduler.WithPreemptionExpectations(preemptions))); err != nil {
		return err
	}
	return setUpJobs(mgr)
}

func main() { app.Main(system()) }
