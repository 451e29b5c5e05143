package explore

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// document is the scenario that candidates are made from: one variant, with its
// params overridden.
type document struct {
	// written is that variant whole. Root lacks its `fails`, and fails on a lost wake-up.
	written, root *yamldoc.Node
	variant       string
	scripted      []scripted
	duration      time.Duration
	start         time.Time
	programs      int
	// times has the `at` of each step, which the file may give as an expression.
	times []time.Duration
	// lasting has the expectations that added faults must not break.
	lasting []runopts.Expectation
}

var sections = []string{"timeline", "reactions"}

// scripted is a step or reaction of the scenario that is a fault or a restart.
type scripted struct{ step *yamldoc.Node }

func (s scripted) String() string {
	verb := "fault"
	if s.step.Get("restart") != nil {
		verb = "restart"
	}
	return fmt.Sprintf("the scenario's own %s at %s", verb, s.step.Pos)
}

// lostWakeup is a finding that `run` does not look for. Here it fails, unless the scenario says otherwise.
const lostWakeup = "lost-wakeup"

func newDocument(job supervise.Job, outline runopts.Outline) (*document, error) {
	roots, err := yamldoc.Parse(job.Source.File, job.Source.Data)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(roots, func(root *yamldoc.Node) bool { return scalar(root.Get("name")) == job.Source.Name })
	if i < 0 {
		return nil, input.Pos{File: job.Source.File}.Errorf("there is no scenario %q", job.Source.Name)
	}
	if roots[i].Get("extends") != nil {
		roots[i] = relocate(outline.Document, func(n *yamldoc.Node) string { return n.FolderFrom(job.Source.File) })
	}
	root := without(roots[i], "variants", "seed")
	names := slices.Sorted(maps.Keys(job.Set))
	for _, variant := range items(roots[i].Get("variants")) {
		if scalar(variant.Get("name")) == job.Variant {
			if variant.Get("params") != nil {
				variant = with(variant, "params", without(variant.Get("params"), names...))
			}
			root = with(root, "variants", list(variant))
		}
	}
	for _, name := range names {
		value, err := overridden(name, job.Set[name], outline.Params[name])
		if err != nil {
			return nil, err
		}
		root = with(root, "params", with(root.Get("params"), name, value))
	}
	d := &document{written: root, variant: job.Variant, duration: outline.Duration, times: outline.Steps, start: outline.Start, programs: outline.Programs}
	root = inVariant(root, func(variant *yamldoc.Node) *yamldoc.Node { return without(variant, "fails") })
	if root.Get("findings").Get(lostWakeup) == nil {
		root = with(root, "findings", with(root.Get("findings"), lostWakeup, plain("fail")))
	}
	d.root = root
	for _, step := range slices.Concat(items(root.Get("timeline")), items(root.Get("reactions"))) {
		if disturbs(step) {
			d.scripted = append(d.scripted, scripted{step})
		}
	}
	return d, nil
}

// overridden spells the value of a --set so that, in a file, it has the type that it was read as.
func overridden(name, given string, read any) (*yamldoc.Node, error) {
	if s, ok := read.(string); ok {
		return literal(s), nil
	}
	if read == time.Duration(0) {
		return plain("0s"), nil
	}
	docs, err := yamldoc.Parse("--set "+name, []byte(given))
	return append(docs, &yamldoc.Node{})[0], err
}

func disturbs(step *yamldoc.Node) bool { return step.Get("fault") != nil || step.Get("restart") != nil }

// inVariant changes the one variant that root may have.
func inVariant(root *yamldoc.Node, change func(*yamldoc.Node) *yamldoc.Node) *yamldoc.Node {
	if variants := items(root.Get("variants")); len(variants) > 0 {
		return with(root, "variants", list(change(variants[0])))
	}
	return root
}

// canState reports whether the scenario format has words for a fault. Beside several
// programs, a restart cannot name the System.
func (d *document) canState(f fault) bool {
	return f.kind != restart || f.target.program != "" || d.programs < 2
}

func (d *document) checked() bool {
	return d.root.Get("converged") != nil || d.root.Get("invariants") != nil || len(d.lasting) > 0
}

func (d *document) isInvariant(check string) bool { return d.root.Get("invariants").Get(check) != nil }

func (d *document) isLasting(check string) bool {
	return slices.ContainsFunc(d.lasting, func(e runopts.Expectation) bool { return e.Name == check })
}

// asWritten reports whether a candidate differs from the scenario in its seed
// at most. Every check then counts, as under `run`.
func (d *document) asWritten(c candidate) bool {
	return len(c.faults) == 0 && len(c.scripted) == len(d.scripted) && c.heal == 0 && c.isEmpty() && !c.fresh && c.checks == nil
}

// kept gives the places in a section of the steps that a candidate keeps.
func (d *document) kept(section string, c candidate) []int {
	var kept []int
	for i, step := range items(d.root.Get(section)) {
		if section == "timeline" && slices.Contains(c.dropped, i) {
			continue
		}
		if !disturbs(step) || slices.Contains(c.scripted, scripted{step}) {
			kept = append(kept, i)
		}
	}
	return kept
}

// own gives those steps. Added faults may well keep a scripted fault from
// firing, or a `when` from holding.
func (d *document) own(section string, c candidate) []*yamldoc.Node {
	var steps []*yamldoc.Node
	for _, i := range d.kept(section, c) {
		step := d.root.Get(section).Items[i]
		if !d.asWritten(c) && (disturbs(step) || step.Get("when") != nil) {
			step = with(step, "optional", plain("true"))
		}
		if step.Get("at") != nil && d.delay(c, i) > 0 {
			step = with(step, "at", plain(clock(d.times[i]+d.delay(c, i))))
		}
		steps = append(steps, step)
	}
	return steps
}

// follows reports whether step i of the timeline is step first, or runs after it.
func (d *document) follows(i, first int) bool {
	return d.times[i] > d.times[first] || d.times[i] == d.times[first] && i >= first
}

// delay is how long a candidate puts off step i.
func (d *document) delay(c candidate, i int) (delay time.Duration) {
	for _, first := range c.putOff {
		if d.follows(i, first) {
			delay += c.heal
		}
	}
	return delay + c.pausedBy(d.times[i])
}

// places gives, for each step of a candidate's timeline, its place in the user's, or -1 for an added fault.
func (d *document) places(c candidate) []int {
	return slices.Insert(d.kept("timeline", c), d.addedAt(c), slices.Repeat([]int{-1}, len(c.faults))...)
}

// addedAt gives the place of a candidate's faults among its own steps. They are
// armed before any of the scenario's, which would else hide calls from their count.
func (d *document) addedAt(c candidate) int {
	kept := d.kept("timeline", c)
	for place, i := range kept {
		if step := d.root.Get("timeline").Items[i]; step.Get("fault") != nil && step.Get("at") != nil && d.times[i] == 0 {
			return place
		}
	}
	return len(kept)
}

func (d *document) render(c candidate) *yamldoc.Node {
	var added []*yamldoc.Node
	end := d.duration + c.pausedBy(d.duration)
	for _, f := range c.faults {
		added = append(added, c.move(f).step(end))
	}
	timeline := slices.Insert(d.own("timeline", c), d.addedAt(c), added...)
	root := with(d.root, "timeline", list(timeline...))
	if root.Get("reactions") != nil {
		root = with(root, "reactions", list(d.own("reactions", c)...))
	}
	if c.heal > 0 {
		root = with(root, "duration", plain(clock(end+c.heal*time.Duration(1+len(c.putOff)))))
	}
	if d.asWritten(c) {
		return root
	}
	return d.withLasting(d.withControls(root, c), c.checks)
}

// withLasting puts the lasting expectations in the place of all. They are the explored variant's alone.
func (d *document) withLasting(root *yamldoc.Node, checks []endCheck) *yamldoc.Node {
	for _, check := range checks {
		for _, m := range check.measures {
			root = with(root, "measures", with(root.Get("measures"), m.Key.Text, m.Value))
		}
	}
	replace := func(n *yamldoc.Node) *yamldoc.Node {
		expect := mapping()
		for _, e := range d.lasting {
			expect.Entries = append(expect.Entries, yamldoc.Entry{Key: literal(e.Name), Value: literal(e.Lasting)})
		}
		for _, check := range checks {
			expect = with(expect, check.name, literal(check.condition))
		}
		if len(expect.Entries) == 0 {
			return without(n, "expect")
		}
		return with(n, "expect", expect)
	}
	if root.Get("variants") == nil {
		return replace(root)
	}
	return inVariant(without(root, "expect"), replace)
}

// keepsake gives a candidate for `run`. That tries the default variant too,
// which may never make the call that this one fails on.
func (d *document) keepsake(c candidate) *yamldoc.Node {
	root := d.render(c)
	if d.variant != "default" {
		steps := root.Get("timeline").Items[d.addedAt(c):]
		for i := range c.faults {
			steps[i] = with(steps[i], "optional", plain("true"))
		}
	}
	return root
}

// standalone gives a scenario its seed, and the way to its files.
func standalone(root *yamldoc.Node, seed int64, prefix string) *yamldoc.Node {
	if seed != 1 {
		root = with(root, "seed", plain(strconv.FormatInt(seed, 10)))
	}
	return inUsualOrder(relocate(root, func(*yamldoc.Node) string { return prefix }))
}

// usualOrder is that of a scenario's keys. The empty one stands for the rest, which set the stage.
var usualOrder = []string{
	"apiVersion", "kind", "name", "description", "system", "seed", "start", "duration", "params", "",
	"timeline", "reactions", "measures", "show", "converged", "invariants", "expect", "findings", "variants",
}

func inUsualOrder(root *yamldoc.Node) *yamldoc.Node {
	place := func(e yamldoc.Entry) int {
		if i := slices.Index(usualOrder, e.Key.Text); i >= 0 {
			return i
		}
		return slices.Index(usualOrder, "")
	}
	root = without(root)
	slices.SortStableFunc(root.Entries, func(a, b yamldoc.Entry) int { return place(a) - place(b) })
	return root
}
