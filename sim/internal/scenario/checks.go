package scenario

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

var findingKinds = []string{
	"hot-loop", "backoff-bypassed", "fight", "stuck-deletion", "starved-queue",
	"forbidden", "panic", "lost-wakeup", "blocked", "manager-exit", "unused-webhook", "failing", "replacement-loop",
}

var (
	findingsShape  = &Shape{typ: mapType, noun: "finding kind", enum: findingKinds, elem: OneOf("level", "fail", "warn", "allow")}
	convergedShape = either(ACEL, StructOf(
		Key{"when!", ACEL, "The condition that must become true and stay true."},
		Key{"ignoreBlips", ASpan, "Once the condition has held, ignores periods up to this long in which it is false. The default is `0s`."},
		Key{"recoveryFrom", ASpan, "Measures `recovery` from this time, instead of from the moment when the condition last turned false."},
	))
)

const (
	convergedCheck = "converged"
	// managerCheck fails when a run ends with no manager at work.
	managerCheck = "manager-runs"
)

func (r sectionReader) readChecks(root *Node) {
	p := r.plan
	p.Findings = map[string]string{}
	maps.Copy(p.Findings, TextMap(root.Get("findings")))
	if n := root.Get(convergedCheck); n != nil {
		p.Converged = r.converged(n)
	}
	invariants := map[string]bool{}
	for _, e := range entries(root.Get("invariants")) {
		p.Invariants, invariants[e.Key.Text] = append(p.Invariants, r.check(e)), true
	}
	for _, e := range entries(root.Get("expect")) {
		if invariants[e.Key.Text] {
			r.Fail(e.Key, "duplicate check name %q: an invariant has it too", e.Key.Text)
		}
		p.Expect = append(p.Expect, r.check(e))
	}
}

func (r sectionReader) converged(n *Node) *Converged {
	if n.Scalar() {
		return &Converged{When: Source(n)}
	}
	c := &Converged{When: Source(n.Get("when")), IgnoreBlips: Span(n.Get("ignoreBlips"))}
	if c.IgnoreBlips >= r.plan.Duration && c.IgnoreBlips > 0 {
		r.Fail(n.Get("ignoreBlips"), "ignoreBlips is as long as the run, so nothing would count")
	}
	if from := n.Get("recoveryFrom"); from != nil {
		if c.RecoveryFrom = new(Span(from)); *c.RecoveryFrom > r.plan.Duration {
			r.Fail(from, "recoveryFrom: %s is after the end of the run (duration is %s)", from.Text, r.plan.Duration)
		}
	}
	return c
}

func (r sectionReader) check(e yamldoc.Entry) Check {
	switch name := e.Key.Text; {
	case name == "" || strings.ContainsFunc(name, unicode.IsControl):
		r.Fail(e.Key, "check name %q: a name is one line of text", name)
	case name == convergedCheck && r.plan.Converged != nil, name == managerCheck, r.plan.Findings[name] == "fail",
		strings.HasPrefix(name, "timeline["), strings.HasPrefix(name, "reactions["):
		r.Fail(e.Key, "duplicate check name %q: the simulator gives a check of its own that name", name)
	}
	return Check{Name: e.Key.Text, Expr: Source(e.Value)}
}

// readFails holds a variant's `fails` against the checks that it has.
func (r sectionReader) readFails(list *Node) {
	if list == nil || list.Kind == yamldoc.Null {
		return
	}
	p := r.plan
	all := []string{managerCheck}
	optional, own := map[string]bool{}, map[string]bool{}
	if p.Converged != nil {
		all = append(all, convergedCheck)
	}
	for _, c := range slices.Concat(p.Invariants, p.Expect) {
		all, own[c.Name] = append(all, c.Name), true
	}
	for _, kind := range findingKinds {
		if level := p.Findings[kind]; level == "" || level == "fail" {
			all = append(all, kind)
		}
	}
	for _, s := range p.Timeline {
		all, optional[s.Name] = append(all, s.Name), s.Optional
	}
	for _, reaction := range p.Reactions {
		all, optional[reaction.Name] = append(all, reaction.Name), reaction.Optional
	}
	for _, rule := range p.Cluster.Pods {
		all, optional[rule.Name] = append(all, rule.Name), rule.Optional
	}
	list = r.settle(list, "fails", r.format.variant.member("fails"))
	for _, n := range items(list) {
		if optional[n.Text] {
			r.Fail(n, "%s is optional, so it cannot fail", n.Text)
		} else if slices.Contains(findingKinds, n.Text) && !slices.Contains(all, n.Text) {
			r.Fail(n, "%s cannot fail, since findings sets it to %s", n.Text, p.Findings[n.Text])
		} else if slices.Contains(findingKinds, n.Text) && !own[n.Text] {
			p.Findings[n.Text] = "fail"
		}
	}
	p.Fails = r.chosen(list, "check", all)
}
