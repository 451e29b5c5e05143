package sim_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestGetConfigGivesTheSimulatedCluster(t *testing.T) {
	var reached atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer server.Close()
	own := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(own, []byte(`{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": "`+server.URL+`"}}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", own)

	p := play(t, running(func(context.Context, work) error {
		_, err := kubernetes.NewForConfigOrDie(ctrl.GetConfigOrDie()).CoreV1().Secrets("default").Create(context.Background(), secret("own"), metav1.CreateOptions{})
		return err
	}), "")
	p.wantCount("manager-0 sent create Secret default/own: 201", 1)
	if reached.Load() {
		t.Error("the run reached the cluster of the user's kubeconfig")
	}
	if got := os.Getenv("KUBECONFIG"); got != own {
		t.Errorf("after the run KUBECONFIG is %q", got)
	}
}

func TestTheProcessIsGivenBack(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	transport, home, seen := http.DefaultTransport, os.Getenv("HOME"), ""
	play(t, running(func(context.Context, work) error { seen = os.Getenv("WIDGET_ZONE"); return nil }), "env: {WIDGET_ZONE: north}")
	_, left := os.LookupEnv("WIDGET_ZONE")
	if seen != "north" || left || http.DefaultTransport != transport || os.Getenv("HOME") != home {
		t.Errorf("the run saw %q; it left the variable (%t), the transport or the home folder changed", seen, left)
	}
}

func TestRunsFromManyGoroutinesTakeTurns(t *testing.T) {
	var group sync.WaitGroup
	hashes := make([]string, 3)
	for i := range hashes {
		group.Go(func() { hashes[i] = play(t, each(mark), oneWidget).TraceHash })
	}
	if group.Wait(); hashes[0] != hashes[1] || hashes[0] != hashes[2] {
		t.Errorf("the hashes are %v", hashes)
	}
}

var marked = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "widgets_marked_total"}, []string{"widget"})

func TestAMeasureOverPrometheusMetrics(t *testing.T) {
	metrics.Registry.MustRegister(marked)
	defer metrics.Registry.Unregister(marked)
	system := each(func(_ context.Context, w work) error {
		marked.WithLabelValues(w.widget.Name).Add(3)
		return nil
	})
	// The counter outlives a run; the measure does not.
	for range 2 {
		play(t, system, oneWidget+"measures: {n: {metric: {name: widgets_marked_total, labels: {widget: w}}}}").wantMetric("n", 3)
	}
	refused(t, system, oneWidget+"measures: {n: {metric: {name: widgets_markd_total}}}", true, `did you mean "widgets_marked_total"`)
	refused(t, system, oneWidget+"measures: {n: {metric: {name: widgets_marked_total, labels: {wigdet: w}}}}", true, `did you mean "widget"`)
}

func TestARunTakesOneProcessorUnlessANumberWasChosen(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for variable, want := range map[string]int{"": 1, "3": 3} {
		t.Setenv("GOMAXPROCS", variable)
		var during int
		play(t, running(func(context.Context, work) error { during = runtime.GOMAXPROCS(0); return nil }), "")
		if after := runtime.GOMAXPROCS(0); during != want || after != 3 {
			t.Errorf("with GOMAXPROCS=%q there were %d processors during the run and %d after it", variable, during, after)
		}
	}
}
