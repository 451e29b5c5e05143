package sim_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/sim"
)

func inEitherEncoding(t *testing.T, system sim.System, test func(*testing.T, sim.System)) {
	for name, contentType := range map[string]string{"JSON": runtime.ContentTypeJSON, "protobuf": ""} {
		system.Options = func(_ *manager.Options, config *rest.Config, _ *sim.Env) error {
			config.ContentType = contentType
			return nil
		}
		t.Run(name, func(t *testing.T) { test(t, system) })
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestBuiltInKindsTravelAsProtobuf(t *testing.T) {
	var sent string
	system := each(mark)
	system.Options = func(_ *manager.Options, config *rest.Config, _ *sim.Env) error {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				if r.Method == http.MethodPut {
					sent = r.Header.Get("Content-Type")
				}
				return next.RoundTrip(r)
			})
		})
		return nil
	}
	if play(t, system, oneWidget); sent != runtime.ContentTypeProtobuf {
		t.Errorf("a ConfigMap was sent as %q", sent)
	}
}

func TestADryRunIsNoWriteInEitherEncoding(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "p"}}
	inEitherEncoding(t, running(func(ctx context.Context, w work) error {
		dry := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
		return errors.Join(
			w.Delete(ctx, pod, client.DryRunAll),
			w.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace("default"), client.DryRunAll),
			w.SubResource("eviction").Create(ctx, pod, dry),
			w.SubResource("eviction").Create(ctx, pod, &policyv1.Eviction{}),
		)
	}), func(t *testing.T, system sim.System) {
		p := play(t, system, `timeline: [{at: 0s, apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: i}]}}}]`)
		p.wantFailed()
		p.wantMetric("writes", 1)
		p.wantMetric("evictions", 1)
	})
}

func TestEventsOfOneMomentAreAllKeptInEitherEncoding(t *testing.T) {
	var stored eventsv1.EventList
	inEitherEncoding(t, running(func(ctx context.Context, w work) error {
		for _, reason := range []string{"First", "Second"} {
			w.mgr.GetEventRecorder("widgets").Eventf(secret("s"), nil, corev1.EventTypeNormal, reason, "Act", "a note")
		}
		time.Sleep(time.Minute)
		return w.mgr.GetAPIReader().List(ctx, &stored)
	}), func(t *testing.T, system sim.System) {
		play(t, system, "")
		if host, _ := os.Hostname(); len(stored.Items) != 2 || stored.Items[0].ReportingInstance != "widgets-manager" {
			t.Errorf("want two Events without the host's name %q: %+v", host, stored.Items)
		}
	})
}

func TestWatchLagChoosesAnObjectInEitherEncoding(t *testing.T) {
	inEitherEncoding(t, idle(), func(t *testing.T, system sim.System) {
		p := play(t, system, `
timeline:
  - {at: 1m, fault: {kind: ConfigMap, name: second, watchLag: 40s}}
  - {at: 1m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}}
  - {at: 2m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: second}}}
`)
		p.wantAt(began+"first", time.Minute)
		p.wantAt(began+"second", 160*time.Second)
	})
}
