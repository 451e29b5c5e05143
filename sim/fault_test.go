package sim_test

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/sim"
)

// creates tries once to create each of four Secrets, a minute apart from 1m on.
func creates(errs *[]error) sim.System {
	return running(func(ctx context.Context, w work) error {
		for _, name := range []string{"a", "b", "c", "d"} {
			if time.Sleep(time.Minute); ctx.Err() == nil {
				*errs = append(*errs, w.Create(ctx, secret(name)))
			}
		}
		return nil
	})
}

func TestWhichCallsAFaultHits(t *testing.T) {
	for fault, want := range map[string]string{
		"{error: 500}":                                "xxxx",
		"{error: 500, times: 2}":                      "xx..",
		"{error: 500, skip: 1, times: 1}":             ".x..",
		"{error: 500, for: 150s}":                     "xx..",
		"{error: 500, kind: Secret, name: c}":         "..x.",
		"{error: 500, verb: write}":                   "xxxx",
		"{error: 500, verb: update, optional: true}":  "....",
		"{error: 500, kind: Pod, optional: true}":     "....",
		"{error: 500, namespace: no, optional: true}": "....",
	} {
		var errs []error
		play(t, creates(&errs), "timeline: [{at: 0s, fault: "+fault+"}]").wantFailed()
		got := ""
		for _, err := range errs {
			got += map[bool]string{true: "x", false: "."}[apierrors.IsInternalError(err)]
		}
		if got != want {
			t.Errorf("%s hit %s, want %s", fault, got, want)
		}
	}
}

func TestAFaultThatNeverFiresFailsTheRun(t *testing.T) {
	play(t, idle(), "timeline: [{at: 1m, fault: {verb: delete, error: 500}}]").wantFailed("timeline[0]")
}

func TestProbability(t *testing.T) {
	caller := running(func(ctx context.Context, w work) error {
		for range 1000 {
			_ = w.env.Call(ctx, "dns", "Get")
		}
		return nil
	})
	hit := len(play(t, caller, "timeline: [{at: 0s, fault: {service: dns, error: 503, probability: 0.25}}]").times("dns Get: 503"))
	if hit < 200 || hit > 300 {
		t.Errorf("a quarter of 1000 calls came to %d", hit)
	}
}

func TestALostReplyHidesAWriteThatHappened(t *testing.T) {
	var errs []error
	p := play(t, creates(&errs), "timeline: [{at: 0s, fault: {lostReply: true, times: 1}}]")
	p.wantCount("created Secret", 4)
	if !apierrors.IsTimeout(errs[0]) || errs[1] != nil {
		t.Errorf("the caller saw %v", errs)
	}
}

func TestCrashAroundAWrite(t *testing.T) {
	for moment, stored := range map[string]time.Duration{"after": 0, "before": 30 * time.Second} {
		p := play(t, each(mark), oneWidget+"  - {at: 0s, fault: {crash: "+moment+", times: 1, down: 30s}}")
		p.wantAt("stopped: crash", 0)
		p.wantAt("updated ConfigMap default/w", stored)
	}
}

func TestAFakeDoesItsWorkBeforeACrashAfter(t *testing.T) {
	for fault, want := range map[string]int{"crash: after": 2, "crash: before": 1, "lostReply: true": 2, "error: 503": 1} {
		records := 0
		play(t, each(func(ctx context.Context, w work) error {
			if w.widget.Data == nil {
				err := w.env.Call(ctx, "dns", "Create")
				if err == nil || errors.Is(err, sim.ErrLostReply) {
					records++
				}
				if err != nil {
					return err
				}
			}
			return mark(ctx, w)
		}), oneWidget+"  - {at: 0s, fault: {service: dns, times: 1, "+fault+"}}")
		if records != want {
			t.Errorf("with %s the fake made %d records, want %d", fault, records, want)
		}
	}
}

func TestACallerMayGiveUpOnASlowCall(t *testing.T) {
	var err error
	p := play(t, running(func(ctx context.Context, w work) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		err = w.Create(ctx, secret("slow"))
		return nil
	}), "timeline: [{at: 0s, fault: {latency: 1m}}]")
	p.wantAt("gave up", 5*time.Second)
	p.wantCount("created Secret", 0)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the caller saw %v", err)
	}
}

func TestWatchLagDelaysEventsAndKeepsTheirOrder(t *testing.T) {
	p := play(t, idle(), `
timeline:
  - {at: 1m, fault: {kind: ConfigMap, watchLag: 40s, times: 1}}
  - {at: 1m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}}
  - {at: 70s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: second}}}
  - {at: 2m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: third}}}
`)
	p.wantAt(began+"first", 100*time.Second)
	p.wantAt(began+"second", 100*time.Second)
	p.wantAt(began+"third", 2*time.Minute)
}

func TestADroppedWatchHeals(t *testing.T) {
	p := play(t, idle(), oneWidget+`
  - {at: 1m, fault: {kind: ConfigMap, dropWatch: true, for: 2m}}
  - {at: 1m, delete: {kind: ConfigMap, namespace: default, name: w}}
  - {at: 5m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: late}}}
`)
	if noticed := p.wantCount(began+"w", 2)[1]; noticed < time.Minute+500*time.Millisecond {
		t.Errorf("the deletion was seen at %s, through a watch that was down", noticed)
	}
	p.wantAt(began+"late", 5*time.Minute)
}

func TestDeniedVerbs(t *testing.T) {
	var get, create error
	play(t, running(func(ctx context.Context, w work) error {
		create = w.Create(ctx, secret("s"))
		get = w.mgr.GetAPIReader().Get(ctx, client.ObjectKeyFromObject(secret("s")), &corev1.Secret{})
		return nil
	}), "cluster: {rbac: {deny: [{kind: Secret, verbs: [get]}]}}")
	if create != nil || !apierrors.IsForbidden(get) {
		t.Errorf("create gave %v and get %v", create, get)
	}
}
