package summary

import (
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/sim"
)

func TestStartupLinesAreShownOnlyIfTheManagerDoesNotRun(t *testing.T) {
	for check, want := range map[string]string{
		"converged":    "log:    copying\n        (2 start-up lines left out, which -o json has)\n",
		"manager-runs": "log:    starting\n        copying\n        starting again\n",
	} {
		r := &sim.Result{Checks: []sim.Check{{Name: check}}, Log: []string{"starting", "copying", "starting again"}, StartupLines: []int{0, 2}}
		if got := Story(r, nil); !strings.HasSuffix(got, want) {
			t.Errorf("%s gives:\n%s", check, got)
		}
	}
}
