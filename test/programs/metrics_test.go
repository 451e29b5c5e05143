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

func TestACounterOutlivesACrashAndAGaugeDoesNotWhateverTheirNames(t *testing.T) {
	ctrlsim(t, 0, "run "+write(t, `duration: 10m
programs: {operator: {dir: TESTDATA/operator}}
timeline:
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {at: 2m, delete: {kind: ConfigMap, name: a}}
  - {at: 5m, restart: {}}
measures: {copies: {metric: {name: copies_total}}, copied: {metric: {name: copied}}, held: {metric: {name: held_count}}}
expect: {counter: copies > 0 && copied == copies, gauge: held == 0}
`))
}
