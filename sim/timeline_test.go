package sim_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/sim"
)

func TestApplyRemovesOnlyWhatItGave(t *testing.T) {
	play(t, idle(), `
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w, namespace: fresh}, data: {kept: a, dropped: b}}}
  - {at: 1m, patch: {kind: ConfigMap, name: w, namespace: fresh, merge: {data: {others: c, kept: drifted}}}}
  - {at: 2m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: w, namespace: fresh}, data: {kept: a}}}
measures:
  right: {count: {kind: ConfigMap, namespace: fresh, where: "self.?data.orValue({}) == {'kept': 'a', 'others': 'c'}"}}
`).wantMetric("right", 1)
}

func TestApplyWritesStatusAndFindsOwners(t *testing.T) {
	p := play(t, idle(), `
timeline:
  - at: 0s
    apply:
      - {apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: LoadBalancer, ports: [{port: 80}]}, status: {loadBalancer: {ingress: [{hostname: lb.invalid}]}}}
      - {apiVersion: v1, kind: Secret, metadata: {name: child, ownerReferences: [{apiVersion: v1, kind: Service, name: s}]}}
  - {at: 5m, delete: {kind: Service, namespace: default, name: s}}
`)
	p.wantAt("lb.invalid", 0)
	p.wantAt("deleted Secret default/child", 5*time.Minute)
}

func TestStepsThatDoNothingFailTheRun(t *testing.T) {
	play(t, idle(), `
timeline:
  - {at: 1m, patch: {kind: Secret, namespace: default, name: none, merge: {type: x}}}
  - {at: 1m, delete: {kind: Secret, selector: {app: none}}, optional: true}
  - {at: 1m, delete: {kind: Secret, selector: {app: none}}}
  - {when: errors > 0, restart: {}}
`).wantFailed("timeline[0]", "timeline[2]", "timeline[3]")
}

func TestAnInvalidObjectIsBadInput(t *testing.T) {
	refused(t, idle(), "timeline: [{at: 1m, apply: {apiVersion: v1, kind: Secret, metadata: {name: Not_A_Name}}}]", true, "test.yaml:5:", "Not_A_Name")
}

func TestWhenAndReactions(t *testing.T) {
	p := play(t, each(mark), `
timeline:
  - {at: 1m, repeat: {count: 3, every: 1m}, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "w-${i}"}}}
  - {when: receipts == 2, restart: {}}
reactions:
  - when: {kind: ConfigMap, where: "has(self.data) && 'done' in self.data"}
    after: 10s
    apply: {apiVersion: v1, kind: Secret, metadata: {name: "for-${self.metadata.name}"}}
measures:
  receipts: {count: {kind: Secret}}
`)
	p.wantAt("created Secret default/for-w-0", 70*time.Second)
	p.wantAt("stopped: crash", 130*time.Second)
	p.wantMetric("receipts", 3)
}

func TestAConditionOnTimeAloneWakesTheRun(t *testing.T) {
	play(t, idle(), `timeline: [{when: "now >= duration('7m')", restart: {}}]`).wantAt("stopped: crash", 7*time.Minute)
}

func TestUntilAndDump(t *testing.T) {
	var dump bytes.Buffer
	p := play(t, idle(), `
timeline:
  - {at: 1m, apply: {apiVersion: v1, kind: Secret, metadata: {name: early}, stringData: {key: swordfish}}}
  - {at: 3m, apply: {apiVersion: v1, kind: Secret, metadata: {name: late}}}
converged: "false"
`, sim.WithUntil(2*time.Minute), sim.WithDump(&dump))
	p.wantFailed()
	mustSay(t, dump.String(), "name: early", "key: (hidden)")
	if strings.Contains(dump.String(), "name: late") || strings.Contains(dump.String(), "c3dvcmRmaXNo") {
		t.Errorf("the dump shows too much:\n%s", &dump)
	}
}

// longestName is a measure in Go.
type longestName struct{ length int }

func (m *longestName) Value() float64 { return float64(m.length) }

func (m *longestName) Observe(_, after *unstructured.Unstructured) error {
	if after != nil && after.GetKind() == "Secret" {
		m.length = max(m.length, len(after.GetName()))
	}
	return nil
}

func TestAMeasureInGo(t *testing.T) {
	system := idle()
	system.Measures = map[string]func() sim.Measure{"letters": func() sim.Measure { return &longestName{} }}
	play(t, system, `
timeline: [{at: 1m, apply: {apiVersion: v1, kind: Secret, metadata: {name: seven77}}}]
invariants: {short: letters < 7}
`).wantFailed("short")
}
