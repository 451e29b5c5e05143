//go:build patched

package controlplane

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// The real controllers wait in periodic loops and batches: of 1 s for Jobs, 5 s for nodes, and 20 s for lost pods.
	usualMargin = 5 * time.Second
	nodeMargin  = 25 * time.Second
	// volumeResync is how long the real binder leaves a claim alone after a conflict.
	volumeResync = 15 * time.Second
	// drift is the share of the time since the last step that is added to the margin, since such waits add up.
	drift = 0.25
	// lasting is how long a figure must keep a value for that to count. Between the steps of a burst, values are chance.
	lasting = 500 * time.Millisecond
	// jobBatch is how long the real Job controller gathers the changes of pods, before it writes a status.
	jobBatch = time.Second
)

// compare returns the differences between two runs of one scenario.
func compare(actors, real *record, margin, end time.Duration) (differences []string) {
	ours, theirs := actors.state(), real.state()
	for _, line := range keysOf(ours, theirs) {
		if ours[line] != theirs[line] {
			differences = append(differences, fmt.Sprintf("state: %s: %d with the actors, %d really", line, ours[line], theirs[line]))
		}
	}
	for _, series := range keysOf(actors.orders, real.orders) {
		if a, b := actors.orders[series], real.orders[series]; !slices.Equal(a, b) {
			differences = append(differences, fmt.Sprintf("order: %s: %q with the actors, %q really", series, a, b))
		}
	}
	for _, figure := range keysOf(actors.figures, real.figures) {
		a, b := actors.figures[figure], real.figures[figure]
		least := lasting
		if strings.Contains(figure, " Job status.") {
			least += jobBatch
		}
		if at, found := strays(a, b, least, margin, end); found {
			differences = append(differences, fmt.Sprintf("time: %s: the actors stray at %s: %s, but really %s", figure, at, around(a, at), around(b, at)))
		} else if at, found := strays(b, a, least, margin, end); found {
			differences = append(differences, fmt.Sprintf("time: %s: the actors miss %s: %s, but really %s", figure, at, around(a, at), around(b, at)))
		}
	}
	return differences
}

func keysOf[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b))))))
}

// strays finds a moment at which a course has a lasting value that the other does not reach within the margin.
func strays(course, other []point, lasting, margin, end time.Duration) (at time.Duration, found bool) {
	if len(course) == 0 {
		course = []point{{}}
	}
	for i, p := range course {
		until := end
		if i+1 < len(course) {
			until = course[i+1].at
		}
		for at = p.at; until-p.at >= lasting && at < until; at += time.Second {
			leeway := margin + time.Duration(drift*float64(min(max(0, at-firstPhase)%phaseLength, time.Minute)))
			if least, most := bounds(other, at-leeway, at+leeway); p.value < least || p.value > most {
				return at, true
			}
		}
	}
	return 0, false
}

func bounds(course []point, from, to time.Duration) (least, most int64) {
	for _, p := range course {
		if p.at <= from {
			least, most = p.value, p.value
		} else if p.at <= to {
			least, most = min(least, p.value), max(most, p.value)
		}
	}
	return least, most
}

// around words the points of a course near a moment.
func around(course []point, at time.Duration) (words []string) {
	next, _ := slices.BinarySearchFunc(course, at, func(p point, at time.Duration) int { return int(p.at - at) })
	for _, p := range course[max(0, next-3):min(len(course), next+3)] {
		words = append(words, fmt.Sprintf("%d@%s", p.value, p.at.Round(10*time.Millisecond)))
	}
	return words
}
