package scenario

import (
	"cmp"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Input is what a system and the command line add to a File.
type Input struct {
	// Variant is "default" if empty.
	Variant string
	// Set overrides params; each value is YAML.
	Set map[string]string
	// Catalog has the system's kinds. Nil means the built-in ones.
	Catalog *catalog.Catalog
	// Models names the services that have a model, and Measures the measures
	// that are defined in Go.
	Models, Measures []string
	// FallbackCRDs define kinds that a scenario with programs may name without defining them.
	FallbackCRDs []*apiextensionsv1.CustomResourceDefinition
	// Applied is runopts.Options.Applied.
	Applied *[]*Node

	// measuring is for a reader that gives no Plan.
	measuring bool
}

var defaultStart = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// Reader turns checked nodes into a Plan. It keeps the first error and reads
// on, so what it returns after an error may be incomplete but is safe to use.
type Reader struct {
	err    error
	in     Input
	plan   *Plan
	params *params
	files  *fileCache
	format *Format
	// running is set on the copies that steps use during the run, which must
	// leave the Plan alone.
	running bool
	// optional says whether the step being read may have no effect.
	optional bool
	// cluster is the name beside that step's verb, or nil, and choseCluster says that the verb has a use for one.
	cluster      *Node
	choseCluster bool
	// served is that step's compiledVerb.served.
	served *catalog.Catalog
	// by is the part being read, and mentioned what the plan's Mentions hold.
	by        MentionedBy
	mentioned map[Mention]bool
}

// sectionReader reads the parts of a scenario other than its steps and reactions.
type sectionReader struct{ *Reader }

// stepReader reads steps and reactions, and counts what they expand to.
type stepReader struct {
	Reader
	budget *budget
}

// Optional reports whether the step being read may have no effect.
func (r *Reader) Optional() bool { return r.optional }

// Fail records a mistake at n.
func (r *Reader) Fail(n *Node, format string, args ...any) { r.keep(n.Pos.Errorf(format, args...)) }

// keep records err if it is the first, and reports whether all is still well.
func (r *Reader) keep(err error) bool {
	if r.err == nil {
		r.err = err
	}
	return r.err == nil
}

// open gives a reader for one variant, with its params resolved. Given has
// them as they were written, and root the sections that they settle.
func (f *File) open(in Input, variant *Node, files *fileCache) (r *stepReader, given, root *Node, err error) {
	if given, err = mergeParams(f.root.Get("params"), variant.Get("params")); err != nil {
		return nil, nil, nil, err
	}
	params, err := resolveParams(given, in.Set, accessOf(f.root, variant))
	if err != nil {
		return nil, nil, nil, err
	}
	params.measuring = in.measuring
	if root, err = f.settled(params, variant); err != nil {
		return nil, nil, nil, err
	}
	p := &Plan{
		Name: f.Name, Description: f.Description, Variant: in.Variant,
		Start: defaultStart, Duration: Span(root.Get("duration")),
		Params: params.values, Catalog: in.Catalog,
		Config:     SettingsAt(root, "config"),
		Undeclared: map[string]input.Pos{}, document: f.root,
	}
	if start := root.Get("start"); start != nil {
		p.Start, _ = parseTime(start.Text)
	}
	return &stepReader{Reader{format: f.format, in: in, plan: p, mentioned: map[Mention]bool{}, params: params, files: files}, newBudget()}, given, root, nil
}

// Plan gives one variant, checked against the system.
func (f *File) Plan(in Input) (*Plan, error) {
	in.Variant = cmp.Or(in.Variant, defaultVariant)
	variant, err := f.variant(in.Variant)
	if err != nil {
		return nil, err
	}
	r, given, root, err := f.open(in, variant, f.newFileCache())
	if err != nil {
		return nil, err
	}
	p, sections := r.plan, sectionReader{&r.Reader}
	if p.Catalog == nil {
		p.Catalog = catalog.New(nil)
	}
	if p.Duration == 0 {
		r.Fail(root.Get("duration"), "duration: a run must last longer than zero")
	}
	p.Env = sections.env(root.Get("env"))
	sections.readPrograms(root.Get("programs"))
	sections.readServices(root.Get("services"))
	sections.nameClusters(root.Get(clustersName))
	steps := r.compileSteps(f.root.Get("timeline"))
	r.chargeChanges(steps, f.root.Get("reactions"))
	r.addAppliedKinds(steps)
	sections.readClusters(root)
	r.readTimeline(steps)
	r.readReactions(f.root.Get("reactions"))
	r.cluster = nil
	sections.readMeasures(root, given)
	sections.readChecks(root)
	sections.readFails(variant.Get("fails"))
	if r.err != nil {
		return nil, r.err
	}
	p.Digest = sections.digest(root, f.root)
	return p, nil
}

// settled gives the variant's sections that depend on nothing but params,
// filled in and checked.
func (f *File) settled(params *params, variant *Node) (*Node, error) {
	base, err := params.expand(Without(f.root, "params", "timeline", "reactions", "variants"), f.format.scenario)
	if err != nil {
		return nil, err
	}
	over, err := params.expand(Without(variant, "name", "description", "params", "fails"), f.format.variant)
	if err != nil {
		return nil, err
	}
	for _, e := range over.Entries {
		if e.Value.Kind == yamldoc.Null && base.Get(e.Key.Text) == nil {
			over = Without(over, e.Key.Text) // a heading with nothing under it
		}
	}
	root, err := merge(base, over)
	if err != nil {
		return nil, err
	}
	root = withoutLeftOut(root, f.format.scenario)
	return root, f.format.scenario.check(root, "a scenario", final)
}
