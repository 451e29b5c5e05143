//go:build patched

package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/sim"
)

type reconciler struct {
	client.Client
	env    *sim.Env
	config struct {
		Hazard string `json:"hazard"`
		URL    string `json:"url"`
	}
	mu     sync.Mutex
	rw     sync.RWMutex
	once   sync.Once
	flight singleflight.Group
}

var semaphore = make(chan struct{}, 2)

var hazards = map[string]func(r *reconciler, ctx context.Context, job string) (saw string, err error){
	"mutex": func(r *reconciler, ctx context.Context, _ string) (string, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.call(ctx)
	},
	"sleeper": func(r *reconciler, _ context.Context, _ string) (string, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		time.Sleep(10 * time.Second)
		return "slept", nil
	},
	"rwmutex": func(r *reconciler, ctx context.Context, job string) (string, error) {
		var lock sync.Locker = &r.rw
		if job != "job-0" { // the readers come second
			time.Sleep(time.Second)
			lock = r.rw.RLocker()
		}
		lock.Lock()
		defer lock.Unlock()
		return r.call(ctx)
	},
	"once": func(r *reconciler, ctx context.Context, _ string) (saw string, err error) {
		r.once.Do(func() { saw, err = r.call(ctx) })
		return saw, err
	},
	"singleflight": func(r *reconciler, ctx context.Context, _ string) (string, error) {
		saw, err, _ := r.flight.Do("token", func() (any, error) { return r.call(ctx) })
		return fmt.Sprint(saw), err
	},
	"semaphore": func(r *reconciler, ctx context.Context, _ string) (string, error) {
		semaphore <- struct{}{}
		defer func() { <-semaphore }()
		return r.call(ctx)
	},
	"map-order": func(r *reconciler, ctx context.Context, job string) (string, error) {
		parts := map[string]bool{}
		for i := range 12 {
			parts[fmt.Sprintf("%s-part-%d", job, i)] = true
		}
		for name := range parts {
			part := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
			if err := client.IgnoreAlreadyExists(r.Create(ctx, part)); err != nil {
				return "", err
			}
		}
		return "parts", nil
	},
	"select": func(*reconciler, context.Context, string) (saw string, _ error) {
		a, b := make(chan bool), make(chan bool)
		close(a)
		close(b)
		for range 16 {
			select {
			case <-a:
				saw += "a"
			case <-b:
				saw += "b"
			}
		}
		return saw, nil
	},
	"jitter": func(*reconciler, context.Context, string) (string, error) {
		delay := wait.Jitter(10*time.Second, 1)
		time.Sleep(delay)
		return delay.String(), nil
	},
	"rand-v2": func(*reconciler, context.Context, string) (string, error) {
		return fmt.Sprint(mathrand.Uint64()), nil
	},
	"uuid": func(*reconciler, context.Context, string) (string, error) {
		return uuid.NewString() + " " + rand.Text(), nil
	},
	"own-cache": (*reconciler).listFromOwnCache,
	"private":   (*reconciler).fetchPrivately,
}

func (r *reconciler) call(ctx context.Context) (string, error) {
	return "called", r.env.Call(ctx, "slow", "Work")
}

// listFromOwnCache sees the order of an informer that the simulator did not make.
func (r *reconciler) listFromOwnCache(ctx context.Context, _ string) (saw string, _ error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return "", err
	}
	own, err := cache.New(config, cache.Options{})
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() { _ = own.Start(ctx) }() // List reports a cache that did not start
	own.WaitForCacheSync(ctx)
	var list corev1.ConfigMapList
	err = own.List(ctx, &list)
	for _, item := range list.Items {
		saw += item.Name + " "
	}
	return saw, err
}

func (r *reconciler) fetchPrivately(ctx context.Context, _ string) (string, error) {
	private := http.Client{Transport: &http.Transport{ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS13}}}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.config.URL, nil)
	if err != nil {
		return "", err
	}
	resp, err := private.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), err
}
