//go:build envtest

package speed

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/sim"
)

// patience allows for a busy machine.
const patience = 5 * time.Minute

// BenchmarkPeers has many workers, which is envtest at its best, and controller-runtime's default of one.
func BenchmarkPeers(b *testing.B) {
	for _, workers := range []int{workers, 1} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) { comparePeers(b, workers) })
	}
}

func comparePeers(b *testing.B, workers int) {
	busy, overload, f := player(b, widgetsWith(workers), "busy"), player(b, reservations.System(), "host-overload"), figures{}
	// What a process does once is ctrlsim's start-up, which BenchmarkCommand has.
	busy(objects(1))
	overload()
	for b.Loop() {
		peer := onEnvtest(b, 2000, workers)
		f.add("envtest-start-s", peer.start)
		f.add("envtest-busy-s", peer.load)
		f.add("envtest-writes", float64(peer.writes))

		// One run is over too soon to meet the same machine as envtest did.
		ours := meanOf(10, func() { f.add("ctrlsim-writes", busy(objects(2000)).Metrics["writes"]) })
		f.add("ctrlsim-busy-s", ours)
		f.add("x-busy", peer.load/ours)

		one := meanOf(10, func() { overload() })
		f.add("host-overload-s", one)
		f.add("runs/envtest-start", peer.start/one)
	}
	f.report(b)
}

func meanOf(runs int, work func()) (seconds float64) {
	for range runs {
		seconds += timed(work) / float64(runs)
	}
	return seconds
}

func TestPeersDoTheSameWork(t *testing.T) {
	const count = 20
	ours, theirs := int64(player(t, widgets(), "busy")(objects(count)).Metrics["writes"]), onEnvtest(t, count, workers).writes
	// A stale cache adds writes, by chance.
	if ours < 2*count || theirs < 2*count {
		t.Errorf("%d writes on ctrlsim and %d on envtest, want a child and a status for each of %d", ours, theirs, count)
	}
}

func objects(n int) sim.Option { return sim.WithParam("objects", strconv.Itoa(n)) }

// peerRun has the seconds that envtest took, and the controller's writes.
type peerRun struct {
	start, load float64
	writes      int64
}

// onEnvtest does what the scenario busy does, with no part of ctrlsim.
func onEnvtest(tb testing.TB, count, workers int) (run peerRun) {
	environment := &envtest.Environment{
		UseExistingCluster: new(false), CRDDirectoryPaths: []string{crdFolder},
		ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: patience},
	}
	var cfg *rest.Config
	var err error
	if run.start = timed(func() { cfg, err = environment.Start() }); err != nil {
		tb.Fatal(err)
	}
	defer func() {
		if err := environment.Stop(); err != nil {
			tb.Error(err)
		}
	}()
	cfg.QPS = -1
	awaitWrites(tb, cfg)

	ctx, cancel := context.WithTimeout(tb.Context(), patience)
	var stopped sync.WaitGroup
	defer stopped.Wait()
	defer cancel()
	run.load = timed(func() {
		createWidgets(tb, cfg, count)
		mgr, writes := newManager(tb, cfg, workers)
		ready := whenReady(ctx, tb, mgr, count)
		stopped.Go(func() {
			defer cancel()
			if err := mgr.Start(ctx); err != nil {
				tb.Error(err)
			}
		})
		select {
		case <-ready:
		case <-ctx.Done():
			tb.Fatal("the widgets did not become ready")
		}
		run.writes = writes.Load()
	})
	return run
}

func newClient(tb testing.TB, cfg *rest.Config) client.Client {
	c, err := client.New(cfg, client.Options{Scheme: widgets().Scheme})
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func newWidget(i int) *Widget {
	widget := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("w-", i)}}
	widget.Spec.Size = i
	return widget
}

// awaitWrites keeps out of both figures the two seconds for which a real server
// holds back the creation of an object whose CRD is new.
func awaitWrites(tb testing.TB, cfg *rest.Config) {
	const crdIsNew = 5 * time.Second
	time.Sleep(crdIsNew)
	if err := newClient(tb, cfg).Create(tb.Context(), newWidget(0), client.DryRunAll); err != nil {
		tb.Fatal(err)
	}
}

func createWidgets(tb testing.TB, cfg *rest.Config, count int) {
	c := newClient(tb, cfg)
	var creators sync.WaitGroup
	for first := range workers {
		creators.Go(func() {
			for i := first; i < count; i += workers {
				if err := c.Create(tb.Context(), newWidget(i)); err != nil {
					tb.Error(err)
					return
				}
			}
		})
	}
	if creators.Wait(); tb.Failed() {
		tb.FailNow()
	}
}

func newManager(tb testing.TB, cfg *rest.Config, workers int) (ctrl.Manager, *atomic.Int64) {
	writes := new(atomic.Int64)
	cfg = rest.CopyConfig(cfg)
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper { return &writeCounter{next, writes} })
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{
		Scheme: widgets().Scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err == nil {
		err = setUp(mgr, workers)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return mgr, writes
}

type writeCounter struct {
	next  http.RoundTripper
	count *atomic.Int64
}

func (c *writeCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet {
		c.count.Add(1)
	}
	return c.next.RoundTrip(r)
}

// whenReady follows the manager's own cache, so it adds nothing to the server's work.
func whenReady(ctx context.Context, tb testing.TB, mgr ctrl.Manager, count int) <-chan struct{} {
	ready := make(chan struct{})
	informer, err := mgr.GetCache().GetInformer(ctx, &Widget{})
	if err == nil {
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{UpdateFunc: func(old, now any) {
			if old.(*Widget).Status.Child == "" && now.(*Widget).Status.Child != "" {
				if count--; count == 0 {
					close(ready)
				}
			}
		}})
	}
	if err != nil {
		tb.Fatal(err)
	}
	return ready
}
