//go:build patched

package programs_test

import (
	"bytes"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

func TestShortCutsLeaveAProgramsTraceAsItIs(t *testing.T) {
	for _, body := range []string{
		"extends: TESTDATA/scenarios/pods.yaml\nduration: 3m\ntimeline: [{at: 100s, restart: {}}]",
		"extends: TESTDATA/scenarios/cronjob.yaml",
	} {
		scenario, err := sim.Load(write(t, body))
		if err != nil {
			t.Fatal(err)
		}
		var traces [2]bytes.Buffer
		for i := range traces {
			result, err := sim.Run(t.Context(), sim.System{}, scenario, func(o *runopts.Options) { o.Trace, o.NoShortCuts = &traces[i], i == 1 })
			if err != nil || !result.Passed {
				t.Fatal(result, err)
			}
		}
		if !bytes.Equal(traces[0].Bytes(), traces[1].Bytes()) {
			t.Errorf("the traces differ for\n%s", body)
		}
	}
}
