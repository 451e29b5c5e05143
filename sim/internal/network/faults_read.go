package network

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// FaultSpec is a fault as the scenario states it.
type FaultSpec struct {
	scenario.Calls
	// Path is a path.Match pattern, for calls to a service.
	Path string
	// For and Times are zero for no end. The first Skip matching calls are spared.
	For         time.Duration
	Times, Skip int
	// Probability is 1 unless given.
	Probability float64

	behaviour
	// words has the wording of each effect: all, those that slow a call, and the others.
	words, slowing, striking []string
}

// FaultShape returns the keys of a fault.
func FaultShape() *scenario.Shape {
	shape := scenario.SomeCalls.With(
		scenario.NewKey("path", scenario.AText, "Selects requests to the service whose path matches this pattern. A `*` matches within one path segment."))
	for _, e := range effects {
		if shape = shape.With(e.key); e.orphaned != "" {
			shape = shape.With(e.option)
		}
	}
	return shape.With(
		scenario.NewKey("for", scenario.ASpan, "Ends the fault after this time. Without `for` or `times`, it lasts until the run ends."),
		scenario.NewKey("times", scenario.IntegerIn(0, math.MaxInt32), "Ends the fault after it has affected this many calls."),
		scenario.NewKey("skip", scenario.IntegerIn(0, math.MaxInt32), "Lets this many matching calls pass before the fault begins to fire. The default is `0`."),
		scenario.NewKey("probability", scenario.NumberIn(0, 1), "The probability that the fault fires on each matching call. The default is `1`."),
		scenario.OptionalKey,
	)
}

// ReadFault reads a FaultShape.
func ReadFault(r *scenario.Reader, n *scenario.Node) *FaultSpec {
	f := &FaultSpec{
		Calls: r.Calls(n), Path: r.Pattern(n.Get("path")),
		For: scenario.Span(n.Get("for")), Times: scenario.Integer(n.Get("times"), 0), Skip: scenario.Integer(n.Get("skip"), 0),
		Probability: scenario.Number(n.Get("probability"), 1),
	}
	f.readEffects(r, n)

	// Zero would be read as no end. A param may switch off a fault that is optional.
	for _, name := range []string{"for", "times", "probability"} {
		if v := n.Get(name); scenario.Known(v) && scenario.Span(v) == 0 && scenario.Number(v, 0) == 0 {
			if f.Probability = 0; !r.Optional() {
				r.Fail(v, "with %s: %s the fault would never fire; mark it optional: true if that is meant", name, v.Text)
			}
		}
	}
	return f
}

// readEffects refuses a fault that does nothing, or things that exclude each other.
func (f *FaultSpec) readEffects(r *scenario.Reader, n *scenario.Node) {
	var all []string
	var orphan *effect
	given, pending := map[class][]string{}, false
	for _, e := range effects {
		name := e.key.Name()
		all = append(all, name)
		if v := n.Get(name); v == nil {
			if e.orphaned != "" && n.Get(e.option.Name()) != nil {
				orphan = e
			}
		} else if words := e.read(r, n, v, &f.behaviour); words != "" {
			given[e.class], pending, f.words = append(given[e.class], name), pending || scenario.Pending(v), append(f.words, words)
			if e.class == slowsCalls {
				f.slowing = append(f.slowing, words)
			} else {
				f.striking = append(f.striking, words)
			}
		}
	}
	if ending := scenario.FirstOf(n, given[endsCalls]...); len(given[endsCalls]) > 1 {
		second := scenario.FirstOf(scenario.Without(n, ending.Text), given[endsCalls]...)
		r.Fail(second, "a call ends in one way, so %s and %s cannot go together", ending.Text, second.Text)
	}
	calls, watches := scenario.FirstOf(n, slices.Concat(given[endsCalls], given[slowsCalls])...), scenario.FirstOf(n, given[onWatches]...)
	onService := n.Get("service") != nil && scenario.Text(n.Get("service")) != scenario.APIService
	switch {
	case !pending && !f.decides() && f.patience == 0 && (f.latency == nil || f.latency.Median == 0) && (f.watchLag == nil || f.watchLag.Median == 0):
		if f.Probability = 0; !r.Optional() || scenario.FirstOf(n, all...) == nil {
			r.Fail(n, "the fault has no effect: give %s or %s", strings.Join(all[:len(all)-1], ", "), all[len(all)-1])
		}
	case orphan != nil:
		r.Fail(n.Get(orphan.option.Name()), "%s", orphan.orphaned)
	case n.Get("path") != nil && !onService:
		r.Fail(n.Get("path"), "path chooses calls to a service, so it needs service")
	case len(given[reordersWrites]) > 0:
		f.checkOvertaken(r, n.Get(given[reordersWrites][0]), onService)
	case watches == nil:
	case onService:
		r.Fail(watches, "%s is for the API server, so it cannot go with service", watches.Text)
	case calls != nil:
		r.Fail(watches, "%s acts on watches and %s on calls: write two faults", watches.Text, calls.Text)
	case len(f.Operations) > 0 && !slices.Contains(f.Operations, "watch"):
		r.Fail(watches, "%s acts on watches, so it cannot go with verb: %s", watches.Text, f.Operations[0])
	case scenario.Text(n.Get("subresource")) != "":
		r.Fail(watches, "%s acts on watches, which have no subresource", watches.Text)
	}
}

// String words a fault: "error 503 on dns for 10m".
func (f *FaultSpec) String() string {
	words := []string{strings.Join(f.words, " and "), "on", cmp.Or(f.Service, "the API"), strings.Join(f.Operations, "/"), f.Path}
	target := trace.Ref{Cluster: f.Cluster, Namespace: f.Namespace, Name: f.Name}
	if f.Kind != nil {
		target.Kind = f.Kind.Kind
	}
	words = append(words, target.String())
	if f.Subresource != nil {
		words = append(words, *f.Subresource)
	}
	if f.Program != "" {
		words = append(words, "of", f.Program)
	}
	if f.Skip > 0 {
		words = append(words, fmt.Sprintf("from call %d", f.Skip+1))
	}
	if f.Times == 1 {
		words = append(words, "once")
	} else if f.Times > 1 {
		words = append(words, fmt.Sprintf("%d times", f.Times))
	}
	if f.For > 0 {
		words = append(words, "for", trace.Clock(f.For))
	}
	if f.Probability < 1 {
		words = append(words, fmt.Sprintf("with probability %v", f.Probability))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}
