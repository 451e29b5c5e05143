//go:build patched

package programs_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

func TestAProgramsTriggersNameTheirClusters(t *testing.T) {
	name := filepath.Join(t.TempDir(), "trace.jsonl")
	ctrlsim(t, 0, "run --variant default --trace "+name+" testdata/scenarios/clusters.yaml")
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var together, afterOutage []string
	for e, err := range trace.Read(file) {
		switch {
		case err != nil:
			t.Fatal(err)
		case e.Cause != trace.CauseWatch || e.Trigger.Name != "a":
		case e.At == time.Minute+5*time.Millisecond:
			together = append(together, e.Trigger.Cluster)
		case e.At > 10*time.Minute:
			afterOutage = append(afterOutage, e.Trigger.Cluster)
		}
	}
	if slices.Sort(together); !slices.Equal(together, []string{"", "edge"}) || !slices.Equal(afterOutage, []string{"edge", "edge"}) {
		t.Errorf("the triggers are from %q in one instant, and from %q after the outage", together, afterOutage)
	}
}

func TestNoProgramRunsInAFurtherCluster(t *testing.T) {
	ctrlsim(t, 3, "run "+write(t, `duration: 1m
clusters: {edge: {}}
programs: {operator: {dir: TESTDATA/operator, image: operator}}
timeline: [{at: 1s, cluster: edge, apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: "operator:v1"}]}}}]
`), "in cluster edge, the program's image operator:v1 in Pod default/p")
}
