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

var podTimes = Key{"times", IntegerIn(1, math.MaxInt32), "How often, for each container. Without it, every time."}

var podRuleShape = StructOf([]Key{
	{"image", AText, "Only containers of this image. One without a tag matches every tag."},
	{"selector", either(AText, AnyMap), "Only pods with these labels: a selector as kubectl takes it, or a map."},
	{"namespace", AText, "Only pods in this namespace."},
	{"container", AText, "Only containers of this name."},
	{"where", ACEL, "Only pods for which this holds, with self bound."},
	{"state", AText, "Only pods that a reply's `becomes` has put in this state."},
	{"from", ASpan, "The time from which the rule holds."},
	{"until", ASpan, "The time until which it holds."},
	{"exec", listOf(execReplyShape), "Replies to commands, which may use ${self...}; the first match wins."},
	{"http", listOf(httpReplyShape), "Replies to HTTP requests, which may use ${self...}; the first match wins."},
	{"logs", perPod, "What the container has printed. It may use ${self...}."},
	{"pull", StructOf(Key{"error!", AText, "Why the image cannot be pulled, such as: not found."}, podTimes), "The image cannot be pulled."},
	{"crash", StructOf(
		Key{"after", ASpan, "How long the container runs first. The default is 1s."},
		Key{"exitCode", IntegerIn(0, math.MaxUint8), "The default is 1, or 137 for OOMKilled."},
		Key{"reason", AText, "The default is Error, or Completed for exit code 0."},
		Key{"message", AText, "The termination message."},
		podTimes,
	), "The container ends by itself."},
	{"optional", ABool, "It may go unused without failing the run."},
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
