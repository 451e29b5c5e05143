package speed

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/ctrlsim/ctrlsim/sim"
)

// `make bench-systems` builds this file, main_test.go and widget_test.go against an earlier
// commit too, so they use nothing that is new.

const (
	// asBurst makes the test binary print the seconds of a burst, for the number of workers that it holds.
	asBurst   = "CTRLSIM_SPEED_BURST"
	burstRuns = 3
)

func printBurst(setting string) {
	var workers, objects int
	_, err := fmt.Sscan(setting, &workers, &objects)
	if err == nil {
		var seconds, writes float64
		seconds, writes, err = burst(widgetsWith(workers), objects)
		fmt.Println(seconds, writes)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// burst returns the mean seconds of the scenario busy, in a process that has made a run before, and its writes.
func burst(system sim.System, objects int) (seconds, writes float64, err error) {
	all, err := system.Embedded()
	if err != nil {
		return 0, 0, err
	}
	busy := all[slices.IndexFunc(all, func(s *sim.Scenario) bool { return s.Name() == "busy" })]
	for run := range 1 + burstRuns {
		var result *sim.Result
		took := timed(func() {
			result, err = sim.Run(context.Background(), system, busy, sim.WithParam("objects", fmt.Sprint(objects)))
		})
		if err != nil {
			return 0, 0, err
		} else if !result.Passed {
			return 0, 0, fmt.Errorf("the burst failed: %+v", result)
		}
		if writes = result.Metrics["writes"]; run > 0 {
			seconds += took / burstRuns
		}
	}
	return seconds, writes, nil
}
