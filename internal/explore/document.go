package explore

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/supervise"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

// document is the scenario that candidates are made from: one variant, with its
// params overridden, and without what holds only in an undisturbed run.
type document struct {
	root     *yamldoc.Node
	variant  string
	scripted []scripted
	// duration is zero until a run has shown it, as the file may give an expression.
	duration time.Duration
}

// scripted is a step or reaction of the scenario that is a fault or a restart.
type scripted struct{ step *yamldoc.Node }

func (s scripted) String() string {
	verb := "fault"
	if s.step.Get("restart") != nil {
		verb = "restart"
	}
	return fmt.Sprintf("the scenario's own %s at %s", verb, s.step.Pos)
}

// failingFindings are bugs whatever the scenario checks, unless it says otherwise.
var failingFindings = []string{"lost-wakeup", "panic"}

func newDocument(job supervise.Job) (*document, error) {
	roots, err := yamldoc.Parse(job.Source.File, job.Source.Data)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(roots, func(root *yamldoc.Node) bool { return scalar(root.Get("name")) == job.Source.Name })
	if i < 0 {
		return nil, input.Pos{File: job.Source.File}.Errorf("there is no scenario %q", job.Source.Name)
	}
	root := without(roots[i], "expect", "fails", "variants", "seed")
	names := slices.Sorted(maps.Keys(job.Set))
	for _, variant := range items(roots[i].Get("variants")) {
		if scalar(variant.Get("name")) == job.Variant {
			if variant = without(variant, "expect", "fails"); variant.Get("params") != nil {
				variant = with(variant, "params", without(variant.Get("params"), names...))
			}
			root = with(root, "variants", list(variant))
		}
	}
	for _, name := range names {
		value, err := yamldoc.Parse("--set "+name, []byte(job.Set[name]))
		if err != nil {
			return nil, err
		}
		root = with(root, "params", with(root.Get("params"), name, append(value, &yamldoc.Node{})[0]))
	}
	for _, kind := range failingFindings {
		if root.Get("findings").Get(kind) == nil {
			root = with(root, "findings", with(root.Get("findings"), kind, plain("fail")))
		}
	}
	d := &document{root: root, variant: job.Variant}
	for _, step := range slices.Concat(items(root.Get("timeline")), items(root.Get("reactions"))) {
		if disturbs(step) {
			d.scripted = append(d.scripted, scripted{step})
		}
	}
	return d, nil
}

func disturbs(step *yamldoc.Node) bool { return step.Get("fault") != nil || step.Get("restart") != nil }

func (d *document) checked() bool {
	return d.root.Get("converged") != nil || d.root.Get("invariants") != nil
}

// own gives the steps of a section that a candidate keeps. Added faults may
// well keep a scripted fault from firing, or a `when` from holding.
func (d *document) own(section string, c candidate) []*yamldoc.Node {
	var steps []*yamldoc.Node
	for _, step := range items(d.root.Get(section)) {
		if disturbs(step) && !slices.Contains(c.scripted, scripted{step}) {
			continue
		}
		if disturbs(step) || section == "timeline" && step.Get("when") != nil {
			step = with(step, "optional", plain("true"))
		}
		steps = append(steps, step)
	}
	return steps
}

// steps counts the timeline's steps before the candidate's faults.
func (d *document) steps(c candidate) int { return len(d.own("timeline", c)) }

func (d *document) render(c candidate) *yamldoc.Node {
	timeline := d.own("timeline", c)
	for _, f := range c.faults {
		timeline = append(timeline, f.step(d.duration))
	}
	root := with(d.root, "timeline", list(timeline...))
	if root.Get("reactions") != nil {
		root = with(root, "reactions", list(d.own("reactions", c)...))
	}
	if c.heal > 0 {
		root = with(root, "duration", plain(clock(d.duration+c.heal)))
	}
	return root
}

// keepsake gives a candidate as a file that stands by itself.
func (d *document) keepsake(c candidate, prefix string) *yamldoc.Node {
	root := d.render(c)
	if c.seed != 1 {
		root = with(root, "seed", plain(strconv.FormatInt(c.seed, 10)))
	}
	for _, section := range []string{"timeline", "reactions"} {
		steps := slices.Clone(items(root.Get(section)))
		for i, step := range steps {
			if apply := step.Get("apply"); apply != nil {
				steps[i] = with(step, "apply", relocate(apply, prefix))
			}
			// `run` tries the default variant too, which may never make the call that this one fails on.
			if section == "timeline" && i >= d.steps(c) && d.variant != "default" {
				steps[i] = with(step, "optional", plain("true"))
			}
		}
		if len(steps) > 0 {
			root = with(root, section, list(steps...))
		}
	}
	return root
}

// relocate puts a prefix before the paths in the value of an `apply`.
func relocate(apply *yamldoc.Node, prefix string) *yamldoc.Node {
	if apply.Kind == yamldoc.List {
		moved := list()
		for _, item := range apply.Items {
			moved.Items = append(moved.Items, relocate(item, prefix))
		}
		return moved
	}
	if file := scalar(apply.Get("file")); file != "" && apply.Get("kind") == nil && !filepath.IsAbs(file) {
		return with(apply, "file", text(strings.ReplaceAll(prefix, "${", "$${")+file))
	}
	return apply
}
