package sim_test

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
)

func collectorPace() int {
	pace := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(pace)
	return int(pace[0].Value.Uint64())
}

func TestARunCollectsLessUnlessAPaceWasChosen(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for _, c := range []struct {
		variable string
		pace     int
		raised   bool
	}{{"", 100, true}, {"100", 100, false}, {"", 50, false}} {
		t.Setenv("GOGC", c.variable)
		debug.SetGCPercent(c.pace)
		runtime.GC() // what earlier tests held does not count
		var during int
		play(t, each(func(context.Context, work) error { during = collectorPace(); return nil }), oneWidget)
		if after := collectorPace(); during < c.pace || during > c.pace != c.raised || after != c.pace {
			t.Errorf("%+v: the pace was %d during the run and %d after it", c, during, after)
		}
	}
}
