// Command operator gives each ConfigMap of the default namespace a Secret. Its flags
// switch on what real operators have, and some of the flaws that they have.
package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlsim/ctrlsim/test/programs/copier"
)

// version is set by the linker.
var version = "v1"

var (
	flaw     = flag.String("flaw", "", "what to do wrong")
	elect    = flag.Bool("leader-elect", false, "elect a leader")
	webhooks = flag.Bool("webhooks", false, "label pods as they are admitted")
	notify   = flag.String("notify", "", "a URL to get for each ConfigMap, whose answer goes into the Secret")
	setting  = flag.String("setting", "", "a file whose content goes into the Secret, each minute")

	copies = prometheus.NewCounter(prometheus.CounterOpts{Name: "copies_total"})
	// These two count the same, under names that suggest the other type.
	copied = prometheus.NewCounter(prometheus.CounterOpts{Name: "copied"})
	held   = prometheus.NewGauge(prometheus.GaugeOpts{Name: "held_count"})
	// seen is what the flaw "memory" relies on.
	seen = map[string]bool{}
)

func main() {
	flag.Parse()
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := run(); err != nil {
		ctrl.Log.Error(err, "the manager has stopped")
		os.Exit(1)
	}
}

func run() error {
	if *flaw == "start" {
		return errors.New("no licence key")
	}
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		HealthProbeBindAddress: ":8081", LeaderElection: *elect, LeaderElectionID: "operator", LeaderElectionNamespace: os.Getenv("NAMESPACE"),
	})
	if err != nil {
		return err
	}
	if *webhooks {
		mgr.GetWebhookServer().Register("/label", admission.WithDefaulter[*corev1.Pod](mgr.GetScheme(), labeller{}))
	}
	if *cronJobs {
		err = addScheduler(mgr)
	} else if *flaw != "idle" {
		r := &reconciler{copier.Reconciler{Client: mgr.GetClient()}}
		err = ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.AsReconciler(mgr.GetClient(), r))
	}
	if *mirrorTo != "" {
		err = errors.Join(err, addMirror(mgr))
	}
	metrics.Registry.MustRegister(copies, copied, held)
	if err := errors.Join(err, mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return mgr.Start(ctrl.SetupSignalHandler())
}

type labeller struct{}

func (labeller) Default(_ context.Context, pod *corev1.Pod) error {
	pod.Annotations = map[string]string{"admitted-by": version}
	return nil
}

type reconciler struct{ copier.Reconciler }

func (r *reconciler) Reconcile(ctx context.Context, source *corev1.ConfigMap) (result ctrl.Result, err error) {
	if source.Namespace != "default" || source.Name == "kube-root-ca.crt" {
		return result, nil
	}
	data := map[string]string{"version": version}
	switch *flaw {
	case "panic":
		panic("out of secrets")
	case "error":
		return result, errors.New("not today")
	case "block":
		select {}
	case "hot":
		source.Data = map[string]string{"at": time.Now().Format(time.RFC3339Nano)}
		return result, r.Update(ctx, source)
	case "mark-first", "memory":
		if source.Data["marked"] == "" {
			seen[source.Name], source.Data = true, map[string]string{"marked": strconv.FormatInt(time.Now().Unix(), 10)}
			if err := r.Update(ctx, source); err != nil || *flaw == "memory" {
				return ctrl.Result{RequeueAfter: time.Minute}, err
			}
		} else if marked, _ := strconv.ParseInt(source.Data["marked"], 10, 64); *flaw == "mark-first" || !seen[source.Name] || time.Now().Unix() < marked+60 {
			return ctrl.Result{RequeueAfter: time.Minute}, nil
		}
	}
	if *notify != "" {
		response, err := http.Get(*notify)
		if err != nil {
			return result, err
		}
		defer response.Body.Close()
		answer, err := io.ReadAll(response.Body)
		if data["answer"] = string(answer); err != nil || response.StatusCode != http.StatusOK {
			return result, errors.Join(err, errors.New(response.Status))
		}
	}
	if *setting != "" {
		text, err := os.ReadFile(*setting)
		if data["setting"], result.RequeueAfter = string(text), time.Minute; err != nil {
			return ctrl.Result{}, err
		}
	}
	if err := r.Copy(ctx, source, data); err != nil {
		return ctrl.Result{}, client.IgnoreAlreadyExists(err)
	}
	copies.Inc()
	copied.Inc()
	held.Inc()
	return result, nil
}
