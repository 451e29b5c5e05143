package scenario

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// PodService is the service as which the replies of `cluster.pods` are called.
const PodService = "pods"

// PodRule is one entry of `cluster.pods`.
type PodRule struct {
	Pos input.Pos
	// Name is the check that fails when a part of the rule is never used: "pods[2]", from 0.
	Name string
	// These choose containers. Empty ones match all, Selector is never nil, and Where may be.
	Image, Container, Namespace, State string
	Selector                           labels.Selector
	Where                              *expr.Program
	// Until is zero for no end.
	From, Until time.Duration

	Replies  []*PodReply
	Pull     *PullFailure
	Crash    *Crash
	Optional bool
}

// PullFailure is an image that cannot be pulled.
type PullFailure struct {
	Error string
	// Times is zero for no end, as it is in Crash.
	Times int
}

// Crash is the end of a container by itself.
type Crash struct {
	After           time.Duration
	ExitCode        int32
	Reason, Message string
	Times           int
}

var podTimes = Key{"times", IntegerIn(1, math.MaxInt32), "How many times this happens to each container. Without it, there is no limit."}

var podRuleShape = StructOf([]Key{
	{"image", AText, "Selects containers with this image. An image without a tag matches every tag."},
	{"selector", either(AText, AnyMap), "Selects pods by their labels. It takes a selector string as kubectl does, a map of labels, or `{matchLabels, matchExpressions}`."},
	{"namespace", AText, "Selects pods in this namespace."},
	{"container", AText, "Selects containers with this name."},
	{"where", ACEL, "Selects pods for which this condition holds. `self` is the pod."},
	{"state", AText, "Selects pods that a reply's `becomes` has put in this state."},
	{"from", ASpan, "The time from which the rule applies. The default is `0s`."},
	{"until", ASpan, "The time until which the rule applies. The default is the end of the run."},
	{"exec", listOf(execReplyShape), "Replies to commands that are run in the container. The first matching reply answers. In its `${...}`, `self` is the pod."},
	{"http", listOf(httpReplyShape), "Replies to HTTP requests to the container. The first matching reply answers. In its `${...}`, `self` is the pod."},
	{"logs", perPod, "The text of the container's log. In its `${...}`, `self` is the pod."},
	{"pull", StructOf(Key{"error!", AText, "The error message of the pull, such as `not found`."}, podTimes), "Makes pulls of the image fail."},
	{"crash", StructOf(
		Key{"after", ASpan, "How long the container runs before it exits. The default is `1s`."},
		Key{"exitCode", IntegerIn(0, math.MaxUint8), "The container's exit code. The default is `1`, or `137` if the reason is `OOMKilled`."},
		Key{"reason", AText, "The reason in the container's status. The default is `Error`, or `Completed` for exit code 0."},
		Key{"message", AText, "The termination message."},
		podTimes,
	), "Makes the container exit."},
	{"optional", ABool, "Lets the rule go unused without failing the run. The default is `false`."},
}...)

// readPods reads `cluster.pods`.
func (r sectionReader) readPods(list *Node) (rules []*PodRule) {
	var states []string
	for i, n := range items(list) {
		rule := r.podRule(n)
		rule.Name, rules = fmt.Sprintf("pods[%d]", i), append(rules, rule)
		for _, reply := range rule.Replies {
			if reply.Becomes != "" {
				states = append(states, reply.Becomes)
			}
		}
	}
	for i, rule := range rules {
		if rule.State != "" && !slices.Contains(states, rule.State) {
			r.Fail(items(list)[i].Get("state"), "%s; a pod is in a state only once a reply has `becomes` with its name", input.Unknown("state", rule.State, states))
		}
	}
	r.declarePodService(rules)
	return rules
}

func (r sectionReader) podRule(n *Node) *PodRule {
	rule := &PodRule{
		Pos: n.Pos, Image: r.filter(n, "image"), Container: r.filter(n, "container"), Namespace: r.filter(n, "namespace"), State: r.filter(n, "state"),
		Selector: r.selector(n.Get("selector")), From: Span(n.Get("from")), Until: Span(n.Get("until")), Optional: Flag(n.Get("optional")),
	}
	switch {
	case FirstOf(n, "image", "selector") == nil:
		r.Fail(n, "a rule chooses its pods by image or selector; give one")
	case n.Get("until") != nil && rule.Until <= rule.From:
		r.Fail(n.Get("until"), "until must be later than from")
	}
	if where := Source(n.Get("where")); where.Source != "" {
		var err error
		rule.Where, err = expr.CompileCondition(where.Pos, where.Source, expr.Scope{Params: r.params.values, Self: podFields()})
		r.keep(err)
	}
	rule.Replies = r.podReplies(n)
	if pull := n.Get("pull"); pull != nil {
		rule.Pull = &PullFailure{Error: Text(pull.Get("error")), Times: Integer(pull.Get("times"), 0)}
	}
	if crash := n.Get("crash"); crash != nil {
		rule.Crash = readCrash(crash)
	}
	if len(rule.Replies) == 0 && rule.Pull == nil && rule.Crash == nil {
		r.Fail(n, "the rule does nothing: give exec, http, logs, pull or crash")
	}
	return rule
}

func readCrash(n *Node) *Crash {
	const exitKilled = 137
	c := &Crash{After: time.Second, Reason: Text(n.Get("reason")), Message: Text(n.Get("message")), Times: Integer(n.Get("times"), 0), ExitCode: 1}
	if c.Reason == "OOMKilled" {
		c.ExitCode = exitKilled
	}
	if c.ExitCode = int32(Integer(n.Get("exitCode"), int(c.ExitCode))); n.Get("after") != nil {
		c.After = Span(n.Get("after"))
	}
	return c
}

func podFields() *catalog.Field {
	kinds := catalog.Builtin()
	return kinds[slices.IndexFunc(kinds, func(k *catalog.Kind) bool { return k.Kind == "Pod" })].Fields()
}

// declarePodService lets measures and faults name PodService and its operations.
func (r sectionReader) declarePodService(rules []*PodRule) {
	service, declared := r.plan.Services[PodService]
	for _, rule := range rules {
		if declared && !service.ofPods || slices.Contains(r.in.Models, PodService) {
			r.keep(rule.Pos.Errorf("the replies of pods are counted as the service %q; give the other service of that name another", PodService))
		}
		service.Pos, service.ofPods = cmp.Or(service.Pos, rule.Pos), true
		for _, reply := range rule.Replies {
			service.Replies = append(service.Replies, Reply{Operation: reply.Operation, Method: strings.ToUpper(reply.Method)})
		}
		r.plan.Services[PodService] = service
	}
}
