// Package podscript owns the rules of `cluster.pods` during a run: which of them holds for a container
// now, what state each pod is in, and which were never used. It knows nothing of how a request
// reached a pod, or of what the kubelet does about a crash.
package podscript

import (
	"cmp"
	"iter"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// Config is what a Script is made of.
type Config struct {
	Rules []*scenario.PodRule
	// Start is when the run began.
	Start time.Time
	// Stored returns a pod as expressions see it.
	Stored func(*corev1.Pod) map[string]any
	// Stop ends the run at an expression that cannot be evaluated.
	Stop func(error)
}

// Script plays the rules. Its methods are for tasks.
type Script struct {
	Config
	// OnState, if set, is told of each pod whose state has changed.
	OnState func(*corev1.Pod)

	states map[types.UID]string
	// counts has the failures of each container that a rule's `times` bounds.
	counts                    map[count]int
	answered                  map[*scenario.PodReply]bool
	failedPull, failedRunning map[*scenario.PodRule]bool
}

type count struct {
	rule      *scenario.PodRule
	pull      bool
	of        types.UID
	container string
}

// New returns a script of which nothing has been used.
func New(config Config) *Script {
	return &Script{
		Config: config, states: map[types.UID]string{}, counts: map[count]int{}, answered: map[*scenario.PodReply]bool{},
		failedPull: map[*scenario.PodRule]bool{}, failedRunning: map[*scenario.PodRule]bool{},
	}
}

// Container is one container of a pod.
type Container struct {
	Pod *corev1.Pod
	*corev1.Container
}

// mayChoose looks only at what a container keeps for all of one run.
func mayChoose(rule *scenario.PodRule, c Container) bool {
	return (rule.Image == "" || rule.Image == c.Image || rule.Image == cri.Repository(c.Image)) &&
		cmp.Or(rule.Container, c.Name) == c.Name && cmp.Or(rule.Namespace, c.Pod.Namespace) == c.Pod.Namespace
}

// chooses leaves out the time, the state and `where`.
func chooses(rule *scenario.PodRule, c Container) bool {
	return mayChoose(rule, c) && rule.Selector.Matches(labels.Set(c.Pod.Labels))
}

// Chooses reports whether any rule is about a container, now or at another time.
func (s *Script) Chooses(c Container) bool {
	return slices.ContainsFunc(s.Rules, func(rule *scenario.PodRule) bool { return chooses(rule, c) })
}

// holding yields the rules of interest that hold for a container now, in order.
func (s *Script) holding(c Container, of func(*scenario.PodRule) bool) iter.Seq[*scenario.PodRule] {
	return func(yield func(*scenario.PodRule) bool) {
		now, state := time.Since(s.Start), s.states[c.Pod.UID]
		for _, rule := range s.Rules {
			if now >= rule.From && (rule.Until == 0 || now < rule.Until) && cmp.Or(rule.State, state) == state &&
				chooses(rule, c) && of(rule) && s.where(rule, c.Pod) && !yield(rule) {
				return
			}
		}
	}
}

func (s *Script) where(rule *scenario.PodRule, pod *corev1.Pod) bool {
	if rule.Where == nil {
		return true
	}
	holds, err := rule.Where.Bool(expr.Vars{Self: s.Stored(pod)})
	if err != nil {
		s.Stop(err)
	}
	return holds
}

// countOf lets the pods of one Job share a count, since each of them is one try.
func countOf(rule *scenario.PodRule, c Container, pull bool) count {
	if owner := metav1.GetControllerOfNoCopy(c.Pod); owner != nil && !pull && c.Pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		return count{rule, pull, owner.UID, c.Name}
	}
	return count{rule, pull, c.Pod.UID, c.Name}
}

// Pull tries to pull a container's image, and returns nil if that succeeds.
func (s *Script) Pull(c Container) *scenario.PullFailure {
	for rule := range s.holding(c, func(rule *scenario.PodRule) bool {
		return rule.Pull != nil && (rule.Pull.Times == 0 || s.counts[countOf(rule, c, true)] < rule.Pull.Times)
	}) {
		s.counts[countOf(rule, c, true)]++
		s.failedPull[rule] = true
		return rule.Pull
	}
	return nil
}

// Doom returns the rule by which a running container is to crash, or nil.
func (s *Script) Doom(c Container) *scenario.PodRule {
	for rule := range s.holding(c, func(rule *scenario.PodRule) bool {
		return rule.Crash != nil && (rule.Crash.Times == 0 || s.counts[countOf(rule, c, false)] < rule.Crash.Times)
	}) {
		return rule
	}
	return nil
}

// Crashed notes that a container has met its Doom.
func (s *Script) Crashed(rule *scenario.PodRule, c Container) {
	s.counts[countOf(rule, c, false)]++
	s.failedRunning[rule] = true
}

// NextDoom returns the next moment at which time alone may change a container's Doom, or the zero time.
func (s *Script) NextDoom(c Container) (next time.Time) {
	for _, rule := range s.Rules {
		for _, d := range []time.Duration{rule.From, rule.Until} {
			if at := s.Start.Add(d); rule.Crash != nil && at.After(time.Now()) && (next.IsZero() || at.Before(next)) && chooses(rule, c) {
				next = at
			}
		}
	}
	return next
}

// Unused calls fail for each rule that is not optional and has a part that was never used.
func (s *Script) Unused(fail func(name, expected, seen string)) {
	for _, rule := range s.Rules {
		unused := func(pos input.Pos, what string) {
			fail(rule.Name, "the rule is used", pos.String()+": "+what+"; mark it optional: true if that is meant")
		}
		i := slices.IndexFunc(rule.Replies, func(r *scenario.PodReply) bool { return !r.Optional && !s.answered[r] })
		switch {
		case rule.Optional:
		case i >= 0:
			unused(rule.Replies[i].Pos, "no "+string(rule.Replies[i].To)+" request got this reply")
		case rule.Pull != nil && !s.failedPull[rule]:
			unused(rule.Pos, "no pull failed by this rule")
		case rule.Crash != nil && !s.failedRunning[rule]:
			unused(rule.Pos, "no container crashed by this rule")
		}
	}
}
