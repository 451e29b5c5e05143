package sim_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// effects gives the faults that struck each create or call of a service, in order.
func (p played) effects() []string {
	var all []string
	for _, e := range p.events {
		if e.Type == trace.TypeCall && (e.Call.Operation == "create" || e.Call.Service != "") {
			all = append(all, e.Call.Fault)
		}
	}
	return all
}

func TestAFaultWaitsForACallOnWhichItHasItsEffect(t *testing.T) {
	const existing = "{at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: a}}}"
	for steps, want := range map[string][]string{
		existing + ", {at: 0s, fault: {lostReply: true, times: 1}}":                                          {"", "lostReply", "", ""},
		existing + ", {at: 0s, fault: {lostReply: true, skip: 1, times: 1}}":                                 {"", "", "lostReply", ""},
		existing + ", {at: 0s, fault: {crash: after, times: 1, down: 8m}}":                                   {"", "crash after"},
		"{at: 0s, fault: {error: 500, times: 1}}, {at: 0s, fault: {error: 503, times: 1}}":                   {"error 500", "error 503", "", ""},
		"{at: 0s, fault: {lostReply: true, times: 1}}, {at: 0s, fault: {error: 503, times: 1}}":              {"lostReply", "error 503", "", ""},
		"{at: 0s, fault: {error: 500, times: 1}}, {at: 1s, fault: {lostReply: true, latency: 1s, times: 1}}": {"latency,error 500", "latency,lostReply", "", ""},
	} {
		p := play(t, creates(new([]error)), "duration: 605s\ntimeline: ["+steps+"]")
		if p.wantFailed(); !slices.Equal(p.effects(), want) {
			t.Errorf("%s struck %q, want %q", steps, p.effects(), want)
		}
	}

	limited := running(func(ctx context.Context, w work) error {
		for _, wait := range []time.Duration{0, 2 * time.Second, time.Minute} {
			time.Sleep(wait)
			_ = w.env.Call(ctx, "dns", "Get")
		}
		return nil
	})
	p := play(t, limited, "services: {dns: {rateLimit: {perSecond: 0.1}}}\ntimeline: [{at: 1s, fault: {service: dns, lostReply: true, times: 1}}]")
	if want := []string{"", "", "lostReply"}; !slices.Equal(p.effects(), want) {
		t.Errorf("behind a rate limit it struck %q, want %q", p.effects(), want)
	}
}

func TestWhatNeverHadAnEffectFailsTheRun(t *testing.T) {
	for body, check := range map[string]string{
		"  - {at: 0s, fault: {verb: create, lostReply: true, OPTIONAL}}\n  - {at: 0s, apply: {apiVersion: v1, kind: Secret, metadata: {name: child}}}": "timeline[1]",
		"  - {at: 0s, fault: {verb: create, error: 500}}\n  - {at: 0s, fault: {verb: create, error: 503, latency: 1s, OPTIONAL}}":                      "timeline[2]",
		"  - {at: 1m, patch: {kind: ConfigMap, name: w, merge: {data: {absent: null}}, OPTIONAL}}":                                                     "timeline[1]",
		"  - {at: 1m, restart: {down: 1m}}\n  - {at: 70s, restart: {OPTIONAL}}":                                                                        "timeline[2]",
		"reactions: [{when: {kind: Pod}, restart: {OPTIONAL}}]":                                                                                        "reactions[0]",
		"  - {at: 9m, apply: {apiVersion: v1, kind: Node, metadata: {name: a}}}\nreactions: [{when: {kind: Node}, after: 5m, restart: {OPTIONAL}}]":    "reactions[0]",
		"reactions: [{when: {kind: Secret}, patch: {kind: Secret, name: child, merge: {type: Opaque}, OPTIONAL}}]":                                     "reactions[0]",
	} {
		t.Run(body, func(t *testing.T) {
			play(t, each(makeChild), oneWidget+strings.Replace(body, "OPTIONAL", "optional: false", 1)).wantFailed(check)
			play(t, each(makeChild), oneWidget+strings.Replace(body, "OPTIONAL", "optional: true", 1)).wantFailed()
		})
	}
	play(t, idle(), oneWidget+"  - {at: 1m, repeat: {count: 3}, patch: {kind: ConfigMap, name: w, merge: {data: {a: b}}}}").wantFailed()
}

func TestADrivenRunPlaysTheRestOfItsTimeline(t *testing.T) {
	brief := func(o *runopts.Options) { o.Drive = func(context.Context, *rest.Config) {} }
	const none = "\nmeasures: {secrets: {count: {kind: Secret}}}\ninvariants: {none: secrets == 0}"
	play(t, each(makeChild), "timeline: [{at: 5m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}]"+none, brief).wantFailed("none")
	play(t, each(makeChild), "timeline: [{when: now > duration('5m'), apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w}}}]"+none, brief).wantFailed("none")

	p := play(t, idle(), "duration: 30d", brief)
	if p.wantFailed(); p.events[len(p.events)-1].At > time.Second {
		t.Errorf("with nothing left to do the run went on until %s", p.events[len(p.events)-1].At)
	}
}

func TestAKilledManagerDoesNothingMore(t *testing.T) {
	fetch := func(c *http.Client) {
		if response, err := c.Get("http://dns.invalid/"); err == nil {
			response.Body.Close()
		}
	}
	var shared atomic.Pointer[client.Client]
	for name, act := range map[string]func(ctx context.Context, later func(func())){
		"the default client": func(_ context.Context, later func(func())) { later(func() { fetch(http.DefaultClient) }) },
		"a clone of the default transport": func(_ context.Context, later func(func())) {
			later(func() { fetch(&http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}) })
		},
		"a goroutine of its own": func(_ context.Context, later func(func())) { go later(func() { go fetch(http.DefaultClient) }) },
		"the end of its context": func(ctx context.Context, later func(func())) {
			context.AfterFunc(ctx, func() { later(func() { fetch(http.DefaultClient) }) })
		},
		"GetConfig": func(_ context.Context, later func(func())) {
			later(func() {
				if c, err := client.New(ctrl.GetConfigOrDie(), client.Options{}); err == nil {
					_ = c.Create(context.Background(), secret("late"))
				}
			})
		},
		"its successor's client": func(_ context.Context, later func(func())) {
			later(func() { _ = (*shared.Load()).Create(context.Background(), secret("late")) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			lives := 0
			system := running(func(ctx context.Context, w work) error {
				shared.Store(&w.Client)
				if lives++; lives == 1 {
					act(ctx, func(do func()) { time.Sleep(2 * time.Minute); do() })
				}
				return nil
			})
			const given = "services: {dns: {hosts: [dns.invalid], replies: [{status: 200}]}}\n"
			if calls := play(t, system, given+"timeline: [{at: 1m, restart: {}}]").effects(); len(calls) > 0 {
				t.Errorf("it made %d calls", len(calls))
			}
			if lives = 0; name != "the end of its context" && len(play(t, system, given).effects()) != 1 {
				t.Error("it makes no call when left alive either")
			}
		})
	}

	timer := running(func(context.Context, work) error {
		time.AfterFunc(2*time.Minute, func() { fetch(http.DefaultClient) })
		return nil
	})
	refused(t, timer, "services: {dns: {hosts: [dns.invalid], replies: [{status: 200}]}}\ntimeline: [{at: 1m, restart: {}}]", false, "may be the killed manager's")
}
