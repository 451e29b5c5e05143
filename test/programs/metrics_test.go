//go:build patched

package programs_test

import (
	"strings"
	"testing"
)

func TestAHistogramIsReadByItsCountAndNotByItsBareName(t *testing.T) {
	reading := func(name string) string {
		return write(t, strings.Replace(copying("none"), "measures: {", "expect: {counted: timed == reconciles}\nmeasures: {timed: {metric: {name: "+name+"}}, ", 1))
	}
	const histogram = "controller_runtime_reconcile_time_seconds"
	ctrlsim(t, 0, "run "+reading(histogram+"_count"))
	ctrlsim(t, 2, "run "+reading(histogram), "is a histogram or a summary")
}
