package results

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

// The names under which a result's two times count among its metrics.
const (
	Convergence = "convergenceSeconds"
	Recovery    = "recoverySeconds"
)

// Value gives a metric of a run, if the run has it.
func Value(r *sim.Result, metric string) (float64, bool) {
	var seconds *float64
	switch metric {
	case Convergence:
		seconds = r.ConvergenceSeconds
	case Recovery:
		seconds = r.RecoverySeconds
	default:
		v, ok := r.Metrics[metric]
		return v, ok
	}
	if seconds == nil {
		return 0, false
	}
	return *seconds, true
}

// Values gives a metric of those runs that have it, sorted.
func Values(runs []*sim.Result, metric string) []float64 {
	var values []float64
	for _, r := range runs {
		if v, ok := Value(r, metric); ok {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return values
}

// Metrics names what any of the runs measured: the two times, then the rest, sorted.
func Metrics(runs []*sim.Result) []string {
	var times, rest []string
	for _, r := range runs {
		if r.ConvergenceSeconds != nil {
			times = []string{Convergence, Recovery}
		}
		for name := range r.Metrics {
			if at, found := slices.BinarySearch(rest, name); !found {
				rest = slices.Insert(rest, at, name)
			}
		}
	}
	return append(times, rest...)
}

// Format words a metric's value for people.
func Format(metric string, v float64) string {
	if metric == Convergence || metric == Recovery {
		return Clock(v)
	}
	if v != 0 && math.Abs(v) < 0.1 {
		return strconv.FormatFloat(v, 'g', 2, 64)
	}
	return strconv.FormatFloat(math.Round(v*100)/100, 'f', -1, 64)
}

// Clock words virtual seconds.
func Clock(seconds float64) string {
	if seconds < 0 {
		return "-" + Clock(-seconds)
	}
	step := 10 * time.Millisecond
	if seconds < 1 {
		step = time.Millisecond
	}
	return trace.Clock(time.Duration(seconds * float64(time.Second)).Round(step))
}

// Count gives "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
