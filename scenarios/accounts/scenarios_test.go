package accounts

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/ctrlsim/ctrlsim/sim"
)

// life is when an Account was created, and when it entered each state.
type life struct {
	created time.Duration
	entered map[string]time.Duration
}

func embedded(t *testing.T, name string) *sim.Scenario {
	t.Helper()
	all, err := System().Embedded()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, s := range all {
		if s.Name() == name {
			return s
		}
	}
	t.Fatalf("there is no scenario %s", name)
	return nil
}

// replay runs a scenario that must pass, and reads the lives of the pool's Accounts off its trace.
func replay(t *testing.T, scenario *sim.Scenario, opts ...sim.Option) (*sim.Result, []*life) {
	t.Helper()
	g := NewWithT(t)
	var trace bytes.Buffer
	result, err := sim.Run(t.Context(), System(), scenario, append(opts, sim.WithTrace(&trace))...)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Passed).To(BeTrue(), "%+v", result.Checks)

	var lives []*life
	byName := map[string]*life{}
	for events := json.NewDecoder(&trace); events.More(); {
		var e struct {
			AtNanos time.Duration
			Object  struct{ Kind, Name string }
			Change  *struct {
				Op   string
				Diff struct{ Status struct{ State string } }
			}
		}
		g.Expect(events.Decode(&e)).To(Succeed())
		if e.Change == nil || e.Object.Kind != "Account" || !strings.HasPrefix(e.Object.Name, "main-") {
			continue
		}
		if e.Change.Op == "created" {
			byName[e.Object.Name] = &life{created: e.AtNanos, entered: map[string]time.Duration{}}
			lives = append(lives, byName[e.Object.Name])
		} else if state := e.Change.Diff.Status.State; state != "" {
			byName[e.Object.Name].entered[state] = e.AtNanos
		}
	}
	return result, lives
}

func shortestGap(lives []*life) time.Duration {
	gap := lives[1].created - lives[0].created
	for i := 2; i < len(lives); i++ {
		gap = min(gap, lives[i].created-lives[i-1].created)
	}
	return gap
}

func TestEveryVariantFailsExactlyItsChecks(t *testing.T) {
	all, err := System().Embedded()
	NewWithT(t).Expect(all, err).NotTo(BeEmpty())
	more, err := sim.LoadAll("testdata")
	NewWithT(t).Expect(more, err).NotTo(BeEmpty())
	for _, scenario := range append(all, more...) {
		for _, variant := range scenario.Variants() {
			t.Run(scenario.Name()+"/"+variant, func(t *testing.T) {
				g := NewWithT(t)
				result, err := sim.Run(t.Context(), System(), scenario, sim.WithVariant(variant))
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(result.Passed).To(BeTrue(), "%+v", result.Checks)
				if variant == "default" {
					g.Expect(result.Findings).To(BeEmpty())
				}
			})
		}
	}
}

func TestCreationsAreThirtySecondsApart(t *testing.T) {
	g := NewWithT(t)
	result, lives := replay(t, embedded(t, "burst-creation"))
	g.Expect(lives).To(HaveLen(20))
	g.Expect(shortestGap(lives)).To(BeNumerically(">=", 30*time.Second))
	// Nineteen gaps with their margins, one creation, and at most one look at its status.
	g.Expect(*result.ConvergenceSeconds).To(BeNumerically("~", 19*31+90+7.5, 10))

	_, lives = replay(t, embedded(t, "burst-creation"), sim.WithVariant("requeue-only"))
	g.Expect(shortestGap(lives)).To(BeNumerically("<", time.Second))
}

func TestBlockedAccountsFailInTimeAndThePoolFillsAfterTheLift(t *testing.T) {
	for lift, rounds := range map[time.Duration]int{40 * time.Minute: 1, time.Hour: 2} {
		g := NewWithT(t)
		result, lives := replay(t, embedded(t, "account-limit-stall"), sim.WithParam("liftAt", lift.String()))
		var failures, beforeLift int
		for _, l := range lives {
			if at, ok := l.entered["Failed"]; ok {
				failures++
				g.Expect(at - l.created).To(And(BeNumerically(">=", 25*time.Minute), BeNumerically("<=", 30*time.Minute)))
			} else if l.entered["Creating"] < lift {
				beforeLift++
			}
		}
		g.Expect(failures).To(Equal(6 * rounds))
		g.Expect(beforeLift).To(Equal(4))
		g.Expect(result.Metrics).To(HaveKeyWithValue("ready", 10.0))
		g.Expect(*result.ConvergenceSeconds - lift.Seconds()).To(And(BeNumerically(">", 90), BeNumerically("<", 10*60)))
	}
}

func TestOneSeedGivesOneTrace(t *testing.T) {
	first, _ := replay(t, embedded(t, "account-crash"), sim.WithSeed(7))
	again, _ := replay(t, embedded(t, "account-crash"), sim.WithSeed(7))
	NewWithT(t).Expect(again).To(Equal(first))
}

func TestTheManualsIAMActionsAreEnoughAndEachIsNeeded(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile("../../docs/deploying.md")
	g.Expect(err).NotTo(HaveOccurred())
	actions := regexp.MustCompile(`\b(organizations|iam):[A-Z]\w+`).FindAllString(string(page), -1)
	scenario, err := sim.Load("testdata/least-privilege.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	passes := func(allowed []string) bool {
		result, err := sim.Run(t.Context(), System(), scenario, sim.WithParam("allowed", "["+strings.Join(allowed, ", ")+"]"))
		g.Expect(err).NotTo(HaveOccurred())
		return result.Passed
	}
	g.Expect(passes(actions)).To(BeTrue(), "%v are not enough", actions)
	for i, action := range actions {
		g.Expect(passes(append(actions[:i:i], actions[i+1:]...))).To(BeFalse(), "%s is not needed", action)
	}
}
