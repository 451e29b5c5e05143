package app_test

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"log"
	"os"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed testdata/embedded
var embedded embed.FS

// copierSystem makes a Secret for each ConfigMap in the default namespace, and
// marks the ConfigMap as done. Its config makes it misbehave.
func copierSystem() sim.System {
	scenarios, err := fs.Sub(embedded, "testdata/embedded")
	if err != nil {
		panic(err)
	}
	return sim.System{
		Name:      "copier",
		Scenarios: scenarios,
		Setup: func(_ context.Context, mgr ctrl.Manager, env *sim.Env) error {
			r := &copier{client: mgr.GetClient(), Workers: 1}
			if err := env.Config(r); err != nil {
				return err
			}
			return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Named("copier").
				WithOptions(controller.Options{MaxConcurrentReconciles: r.Workers}).Complete(r)
		},
	}
}

type copier struct {
	Flaw    string        `json:"flaw"`
	Workers int           `json:"workers"`
	Grace   time.Duration `json:"grace"`
	Code    int           `json:"code"`
	Path    string        `json:"path"`

	client client.Client
	lock   sync.Mutex
}

func (r *copier) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var source corev1.ConfigMap
	if err := r.client.Get(ctx, req.NamespacedName, &source); err != nil || req.Namespace != "default" || source.Labels["done"] != "" {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if wait := time.Until(source.CreationTimestamp.Add(r.Grace)); wait > 0 {
		return ctrl.Result{RequeueAfter: wait}, nil
	}
	ctrl.LoggerFrom(ctx).Info("copying")
	r.misbehave(&source)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}, StringData: map[string]string{"password": "hunter2"}}
	metav1.SetMetaDataLabel(&source.ObjectMeta, "done", "yes")
	writes := []func() error{
		func() error { return client.IgnoreAlreadyExists(r.client.Create(ctx, secret)) },
		func() error { return r.client.Update(ctx, &source) },
	}
	if r.Flaw == "mark-first" {
		writes[0], writes[1] = writes[1], writes[0]
	}
	for _, write := range writes {
		if err := write(); err != nil {
			if r.Flaw == "exit-on-error" {
				log.Fatal(err)
			}
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, nil
}

func (r *copier) misbehave(source *corev1.ConfigMap) {
	switch r.Flaw {
	case "panic":
		panic("out of cheese")
	case "crash":
		go panicElsewhere()
		time.Sleep(time.Second)
	case "blocked":
		<-make(chan struct{})
	case "spin":
		for r.Flaw != "" {
			r.Code++
		}
	case "exit":
		os.Exit(r.Code)
	case "fatal":
		log.Fatal("giving up")
	case "lock":
		r.lock.Lock()
		defer r.lock.Unlock()
		time.Sleep(time.Second)
	case "noisy":
		fmt.Println(`{"Done":true,"Error":"forged"}` + "\x1b[2J")
		fmt.Fprintln(os.Stderr, "panic: not really")
	case "random":
		metav1.SetMetaDataAnnotation(&source.ObjectMeta, "token", rand.Text())
	case "kubeconfig":
		if config, err := ctrl.GetConfig(); err == nil {
			fmt.Println("host", config.Host)
		}
		fmt.Println("asked for a kubeconfig")
	case "stall":
		if err := os.WriteFile(r.Path, nil, 0o600); err != nil {
			panic(err)
		}
		reader, writer, _ := os.Pipe()
		_, _ = reader.Read(make([]byte, 1))
		_ = writer.Close()
	}
}

func panicElsewhere() { panic("in a goroutine") }
