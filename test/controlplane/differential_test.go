//go:build patched

package controlplane

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

var (
	first = flag.Uint64("first", 1, "the seed of the first scenario")
	count = flag.Uint64("scenarios", 12, "how many scenarios to compare")
	show  = flag.Bool("show", false, "print each scenario")
)

const length = firstPhase + phases*phaseLength - 15*time.Second

func header(controlPlane string) string {
	return fmt.Sprintf("duration: %s\ncluster: {controlPlane: %s}\nexpect: {ran: reconciles >= 0}\n", length, controlPlane)
}

func play(t testing.TB, controlPlane, timeline string) *record {
	t.Helper()
	r := newRecord()
	if _, err := sim.Run(t.Context(), maintenance, parse(t, header(controlPlane)+timeline), func(o *runopts.Options) { o.Observe = r.observe }); err != nil {
		t.Fatalf("with controlPlane: %s: %v", controlPlane, err)
	}
	return r
}

func TestTheActorsAgreeWithTheRealControlPlane(t *testing.T) {
	for seed := *first; seed < *first+*count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			timeline, margin := generate(seed)
			if *show {
				t.Log("\n" + timeline)
			}
			differences := slices.DeleteFunc(compare(play(t, "actors", timeline), play(t, "real", timeline), margin, length), func(d string) bool { return isKnown(seed, d) })
			if len(differences) > 0 {
				t.Errorf("-first %d -scenarios 1 -show repeats these:\n%s", seed, strings.Join(differences, "\n"))
			}
		})
	}
}
