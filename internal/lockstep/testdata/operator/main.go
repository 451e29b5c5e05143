// Command operator has a controller, a plain work queue, a webhook and a metric.
// It builds with every version of controller-runtime that the hooks know.
package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand"
	"net/http"
	"os"
	"reflect"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

var (
	visits = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "visits_total", ConstLabels: prometheus.Labels{"app": "a"}}, []string{"name"})
	seen   = map[string]int{}
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// act does what the object's name says, the first time.
func act(_ context.Context, request reconcile.Request) (reconcile.Result, error) {
	visits.WithLabelValues(request.Name).Inc()
	if seen[request.Name]++; seen[request.Name] > 1 {
		return reconcile.Result{}, nil
	}
	switch request.Name {
	case "fails":
		return reconcile.Result{}, errors.New("not yet")
	case "terminal":
		return reconcile.Result{}, reconcile.TerminalError(errors.New("never"))
	case "later":
		return reconcile.Result{RequeueAfter: time.Hour}, nil
	case "panics":
		panic("oops")
	case "sleeps":
		go http.Post("https://api.example/echo", "", strings.NewReader(fmt.Sprint(rand.Int())))
		time.Sleep(time.Minute)
	}
	return reconcile.Result{}, nil
}

func main() {
	metrics.Registry.MustRegister(visits, prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "dice"}, rand.Float64))
	mgr, err := manager.New(&rest.Config{Host: "https://api.example", TLSClientConfig: rest.TLSClientConfig{Insecure: true}}, manager.Options{})
	check(err)
	recovers, prioritizes := true, os.Args[1] == "priority"
	options := controller.Options{RecoverPanic: &recovers}
	if field := reflect.ValueOf(&options).Elem().FieldByName("UsePriorityQueue"); field.IsValid() {
		field.Set(reflect.ValueOf(&prioritizes))
	}
	check(builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithOptions(options).Complete(reconcile.Func(act)))

	ctx := signals.SetupSignalHandler()
	if os.Args[1] == "no certificate" {
		mgr.GetWebhookServer()
		check(mgr.Start(ctx))
	}
	informer, err := mgr.GetCache().GetInformer(ctx, &corev1.ConfigMap{})
	check(err)
	_, err = informer.AddEventHandler(plainController())
	check(err)
	for i := 0; i < 20; i++ { // enough for their map's order to depend on addresses
		i := i
		_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(interface{}) { fmt.Print(i, " ") }})
		check(err)
	}
	go callWebhookOnChange()
	time.Sleep(time.Second)
	check(mgr.Start(ctx))
}

func plainController() cache.ResourceEventHandler {
	queue := workqueue.NewNamedRateLimitingQueue(workqueue.DefaultControllerRateLimiter(), "plain")
	go func() {
		for {
			key, _ := queue.Get()
			if seen["by hand"]++; seen["by hand"] == 1 {
				queue.AddRateLimited(key)
			}
			queue.Done(key)
		}
	}()
	return cache.ResourceEventHandlerFuncs{AddFunc: func(object interface{}) {
		if key, _ := cache.MetaNamespaceKeyFunc(object); strings.HasSuffix(key, "/plain") {
			queue.Add(key)
		}
	}}
}

func callWebhookOnChange() {
	watcher, err := fsnotify.NewWatcher()
	check(err)
	check(watcher.Add("/etc/config"))
	<-watcher.Events
	hook := &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { panic("in the webhook") })}
	hook.WithRecoverPanic(true).Handle(context.Background(), admission.Request{})
}
