package scenario_test

import (
	"net/netip"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

type limits struct {
	Burst uint8   `json:"burst"`
	Rate  float64 `json:"rate,omitempty"`
}

type options struct {
	limits
	Workers int
	Region  string            `json:"region"`
	DryRun  bool              `json:"dryRun"`
	Poll    time.Duration     `json:"poll"`
	Grace   *metav1.Duration  `json:"grace"`
	CPU     resource.Quantity `json:"cpu"`
	Address netip.Addr        `json:"address"`
	Zones   map[string]limits `json:"zones"`
	Ports   map[int]string    `json:"ports"`
	Steps   []limits          `json:"steps"`
	Open    any               `json:"open"`
	Secret  string            `json:"-"`
}

func TestDecode(t *testing.T) {
	p := mustPlan(t, `config:
  burst: 3
  workers: 1e2
  region: no
  dryRun: yes
  poll: 1d 2h
  grace: 90s
  cpu: 500m
  address: 192.0.2.1
  zones: {a: {rate: 2}, b: null}
  ports: {"80": http}
  steps: [{rate: 1}]
  open: {a: [1, no, 5s]}
`, Input{})
	shared := &metav1.Duration{Duration: time.Second}
	got := options{
		limits: limits{Rate: 9}, Grace: shared, Steps: []limits{{Burst: 7}, {}},
		Zones: map[string]limits{"a": {Burst: 1}, "b": {}, "c": {}},
	}
	if err := p.Config.Decode(&got); err != nil {
		t.Fatal(err)
	}
	equal(t, "options", got, options{
		limits: limits{Burst: 3, Rate: 9}, Workers: 100, Region: "no", DryRun: true, Poll: 26 * time.Hour,
		Grace: &metav1.Duration{Duration: 90 * time.Second}, CPU: resource.MustParse("500m"), Address: netip.MustParseAddr("192.0.2.1"),
		Zones: map[string]limits{"a": {Burst: 1, Rate: 2}, "c": {}}, Ports: map[int]string{80: "http"}, Steps: []limits{{Rate: 1}},
		Open: object{"a": []any{1.0, "no", "5s"}},
	})
	equal(t, "a shared default", shared.Duration, time.Second)
	if err := p.Config.Decode(got); err == nil {
		t.Error("decoding into a copy went unnoticed")
	}
}

func TestDecodeRefuses(t *testing.T) {
	for config, want := range map[string]string{
		"wokers: 1":               `config: unknown key "wokers" (did you mean "workers"?)`,
		"dryrun: true":            `did you mean "dryRun"`,
		"secret: a":               "unknown key",
		"steps: [{}, {brust: 1}]": `config.steps[1]: unknown key "brust"`,
		"poll: 30":                "config.poll: 30 is a bare number",
		"grace: 30":               "bare number",
		"burst: 256":              "does not fit",
		"burst: -1":               "does not fit",
		"workers: 1.5":            "a whole number",
		"workers: many":           "expected a number",
		"dryRun: 'true'":          "quotes make it text",
		"region: [a]":             "expected text, found a list",
		"zones: a":                "expected a map",
		"steps: {}":               "expected a list",
		"cpu: lots":               "config.cpu: quantities",
	} {
		wantBad(t, mustPlan(t, "config:\n  "+config+"\n", Input{}).Config.Decode(&options{}), "s.yaml:6: ", want)
	}
}
