package sim_test

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestThePageOfFurtherClustersHasAScenarioThatRecoversAfterTheOutage(t *testing.T) {
	page, err := os.ReadFile("../docs/clusters.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	p := play(t, mirroring(nil), example)
	p.wantFailed()
	const outageEnds = 15 * time.Minute
	if got := p.ConvergenceSeconds; got == nil || *got < outageEnds.Seconds() {
		t.Errorf("the copy must be missing until the outage ends, and then return; the checks are %+v", p.Checks)
	}
}
