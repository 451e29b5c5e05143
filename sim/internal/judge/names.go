package judge

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// maxSuggested bounds the names of one sort that are kept for a suggestion.
const maxSuggested = 10_000

// names holds the scenario's namespaces, label keys and operations against those
// of the run. A mistyped one matches nothing, and a count of nothing is a pass.
type names struct {
	mentions []scenario.Mention
	// unmatched has the mentioned names that the run has not shown yet.
	unmatched map[scenario.Name]bool
	// seen has the run's names, under a Name without its Text.
	seen map[scenario.Name]map[string]bool
}

// newNames refuses an operation that a service's model says it does not have.
func newNames(plan *scenario.Plan, operations func(service string) ([]string, bool)) (*names, error) {
	n := &names{mentions: plan.Mentions, unmatched: map[scenario.Name]bool{}, seen: map[scenario.Name]map[string]bool{}}
	for _, m := range plan.Mentions {
		n.unmatched[m.Name] = true
	}
	for _, m := range plan.Mentions {
		if m.Of == scenario.OperationName && operations != nil {
			known, complete := operations(m.Service)
			if complete && !slices.Contains(known, m.Text) {
				return nil, m.Pos.Errorf("service %q: %s", m.Service, input.Unknown(string(m.Of), m.Text, known))
			}
			for _, operation := range known {
				n.see(scenario.Name{Of: m.Of, Service: m.Service, Text: operation})
			}
		}
		if m.Optional {
			delete(n.unmatched, m.Name)
		}
	}
	return n, nil
}

func (n *names) observe(e *trace.Event) {
	switch {
	case len(n.unmatched) == 0:
	case e.Type == trace.TypeCall && e.Call.Service != "":
		n.see(scenario.Name{Of: scenario.OperationName, Service: e.Call.Service, Text: e.Call.Operation})
	case e.Type == trace.TypeCall && e.Object.Namespace != "":
		n.see(scenario.Name{Of: scenario.NamespaceName, Cluster: e.Object.Cluster, Text: e.Object.Namespace})
	case e.Type == trace.TypeChange && e.Change.New != nil:
		if e.Object.Kind == "Namespace" && e.Object.Group == "" {
			n.see(scenario.Name{Of: scenario.NamespaceName, Cluster: e.Object.Cluster, Text: e.Object.Name})
		}
		labels := (&unstructured.Unstructured{Object: e.Change.New}).GetLabels()
		for _, key := range slices.Sorted(maps.Keys(labels)) {
			n.see(scenario.Name{Of: scenario.LabelKey, Cluster: e.Object.Cluster, Text: key})
		}
	}
}

func (n *names) see(name scenario.Name) {
	delete(n.unmatched, name)
	sort := scenario.Name{Of: name.Of, Service: name.Service, Cluster: name.Cluster}
	if n.seen[sort] == nil {
		n.seen[sort] = map[string]bool{}
	}
	if len(n.seen[sort]) < maxSuggested {
		n.seen[sort][name.Text] = true
	}
}

// check refuses a name that is a slip of one in the run. Any other that matched
// nothing may be the mark of a broken controller, which never got as far as to
// use it. So that one is refused only in a run that would pass, and a step's never:
// a step without effect fails by itself.
func (n *names) check(wouldPass bool) error {
	stated := map[scenario.Name]map[scenario.MentionedBy]bool{}
	for _, m := range n.mentions {
		if stated[m.Name] == nil {
			stated[m.Name] = map[scenario.MentionedBy]bool{}
		}
		stated[m.Name][m.By] = true
	}
	for _, m := range n.mentions {
		if !n.unmatched[m.Name] {
			continue
		}
		known := slices.Collect(maps.Keys(n.seen[scenario.Name{Of: m.Of, Service: m.Service, Cluster: m.Cluster}]))
		declared := stated[m.Name][scenario.ByService] && stated[m.Name][scenario.ByMeasure]
		if !isSlip(m.Text, known) && (!wouldPass || m.By == scenario.ByStep || declared) {
			continue
		}
		what, advice := input.Unknown(string(m.Of), m.Text, known), ""
		if m.Service != "" {
			what = "service " + strconv.Quote(m.Service) + ": " + what
		}
		if m.By != scenario.ByStep {
			advice = "; if the name is right, add optional: true beside it"
		}
		return m.Pos.Errorf("%s: nothing in the run had it%s%s", what, trace.InCluster(m.Cluster), advice)
	}
	return nil
}

// isSlip reports whether a name is a known one mistyped. Names that differ in
// their digits alone, such as team-1 and team-2, are siblings.
func isSlip(name string, known []string) bool {
	letters := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "0") }
	near, ok := input.Nearest(name, known)
	return ok && len(near) > 2 && letters(near) != letters(name)
}
