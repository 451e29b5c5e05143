package sim_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim"
)

// oven is a model whose state changes with time.
type oven struct {
	settings struct {
		Takes time.Duration `json:"takes"`
	}
	ready []time.Time
}

func (o *oven) Operation(r *http.Request) string            { return r.URL.Path[1:] }
func (o *oven) Operations() []string                        { return []string{"bake"} }
func (o *oven) Configure(decode func(into any) error) error { return decode(&o.settings) }

func (o *oven) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/bake" {
		http.Error(w, "the oven only bakes", http.StatusNotImplemented)
		return
	}
	o.ready = append(o.ready, time.Now().Add(o.settings.Takes))
	fmt.Fprint(w, "baking")
}

func (o *oven) WriteError(w http.ResponseWriter, _ *http.Request, status int, retryAfter time.Duration) {
	w.WriteHeader(status)
	fmt.Fprint(w, "wait ", retryAfter)
}

func (o *oven) State() map[string]float64 {
	return map[string]float64{"baked": float64(len(slices.DeleteFunc(slices.Clone(o.ready), time.Now().Before)))}
}

func (o *oven) NextChange() time.Time {
	if waiting := slices.DeleteFunc(slices.Clone(o.ready), func(at time.Time) bool { return !at.After(time.Now()) }); len(waiting) > 0 {
		return slices.MinFunc(waiting, time.Time.Compare)
	}
	return time.Time{}
}

// fetches gets each URL in turn, from 1m on, and swallows every error.
func fetches(answers *[]string, via func(*sim.Env) *http.Client, urls ...string) sim.System {
	system := running(func(_ context.Context, w work) error {
		time.Sleep(time.Minute)
		for _, url := range urls {
			if response, err := via(w.env).Get(url); err == nil {
				body, _ := io.ReadAll(response.Body)
				response.Body.Close()
				*answers = append(*answers, fmt.Sprint(response.StatusCode, " ", string(body)))
			}
		}
		return nil
	})
	system.Services = map[string]func() sim.Service{"oven": func() sim.Service { return &oven{} }}
	return system
}

const bake = "https://oven.invalid/bake"

func toOven(env *sim.Env) *http.Client { return env.HTTPClient("oven") }

func TestAModelBehindLatencyAndARateLimit(t *testing.T) {
	var answers []string
	p := play(t, fetches(&answers, toOven, bake, bake, bake), `
services:
  oven:
    latency: 2s
    operations: {bake: {rateLimit: {perSecond: 0.1, burst: 2}}}
    settings: {takes: 1m}
timeline: [{at: 30s, set: {service: oven, settings: {takes: 5m}}}]
measures:
  baked: {state: {service: oven, key: baked}}
  refused: {calls: {service: oven, status: 429}}
converged: baked == 2
`)
	if want := []string{"200 baking", "200 baking", "429 wait 6s"}; !slices.Equal(answers, want) {
		t.Errorf("the oven answered %q, want %q", answers, want)
	}
	p.wantMetric("refused", 1)
	// The second request arrives a second after it leaves at 1m2s, and nothing else happens when it is done.
	if got := p.ConvergenceSeconds; got == nil || int(*got) != 363 {
		t.Errorf("converged at %v, want 363", got)
	}
}

func TestWhatAModelDoesNotModelStopsTheRun(t *testing.T) {
	refused(t, fetches(new([]string), toOven, "https://oven.invalid/grill"), "", false, "not modelled", "/grill", "the oven only bakes")
}

func TestMistakesAboutServices(t *testing.T) {
	system := fetches(new([]string), toOven, bake)
	for body, want := range map[string]string{
		"services: {oven: {settings: {taks: 1m}}}":                                  `did you mean "takes"`,
		"timeline: [{at: 5m, set: {service: oven, settings: {taks: 1m}}}]":          `did you mean "takes"`,
		"services: {oven: {operations: {baek: {latency: 1s}}}}":                     `did you mean "bake"`,
		"measures: {n: {calls: {service: oven, operation: baek}}}":                  `did you mean "bake"`,
		"timeline: [{at: 5m, fault: {service: oven, operation: baek, error: 500}}]": `did you mean "bake"`,
		"services: {mail: {settings: {a: 1}}}":                                      `unknown model "mail"`,
	} {
		err := sim.Validate(system, parse(t, body))
		if err == nil {
			t.Fatalf("%s was accepted", body)
		}
		mustSay(t, err.Error(), "test.yaml:5:", want)
	}
}

func TestAMistypedServiceWithoutAModelCannotPass(t *testing.T) {
	caller := running(func(ctx context.Context, w work) error { return w.env.Call(ctx, "dns", "Get") })
	refused(t, caller, "measures: {n: {calls: {service: dsn}}}\nexpect: {polite: n == 0}", true, `did you mean "dns"`)
	refused(t, caller, "services: {dsn: {latency: 1s}}", true, `did you mean "dns"`)
	play(t, caller, "measures: {n: {calls: {service: dns}}}").wantMetric("n", 1)
}

func TestListedHostsAreReachedWithoutEnv(t *testing.T) {
	for name, via := range map[string]func(*sim.Env) *http.Client{
		"the default transport": func(*sim.Env) *http.Client { return http.DefaultClient },
		"a clone of it": func(*sim.Env) *http.Client {
			return &http.Client{Transport: http.DefaultTransport.(*http.Transport).Clone()}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var answers []string
			play(t, fetches(&answers, via, bake, "http://eu.shop.invalid/price"), `
services:
  oven: {hosts: [oven.invalid]}
  shop: {hosts: ["*.shop.invalid"], replies: [{path: /price, status: 201, body: cheap}]}
`)
			if want := []string{"200 baking", "201 cheap"}; !slices.Equal(answers, want) {
				t.Errorf("the answers are %q, want %q", answers, want)
			}
			refused(t, fetches(&answers, via, bake), "", false, "not modelled", "oven.invalid", "hosts")
		})
	}
}

func TestAPrivateTransportIsRefusedByName(t *testing.T) {
	private := func(*sim.Env) *http.Client { return &http.Client{Transport: &http.Transport{}} }
	refused(t, fetches(new([]string), private, bake), "", false, "not modelled", "oven.invalid")
}
