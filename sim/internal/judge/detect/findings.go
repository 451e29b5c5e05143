package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Finding is what a detector reports.
type Finding = trace.Finding

const (
	// maxPerKind bounds the findings of one kind: nobody reads more.
	maxPerKind = 10
	// maxCounted bounds the objects that one finding counts.
	maxCounted = 1 << 17
	// evidenceEvents is how many events a loop shows of itself.
	evidenceEvents = 6
)

// findings gathers sightings. Those with one cause become one finding, with a count.
type findings struct {
	groups []*group
	byKey  map[[2]string]*group
	ofKind map[string]int
	// broken has the kinds of which a finding is Broken.
	broken map[string]bool
}

type group struct {
	Finding
	objects map[string]bool
}

func newFindings() *findings {
	return &findings{byKey: map[[2]string]*group{}, ofKind: map[string]int{}, broken: map[string]bool{}}
}

// add notes that an object shows a cause. Only the first sighting is described.
func (f *findings) add(kind, cause, object string, describe func() Finding) {
	key := [2]string{kind, cause}
	g := f.byKey[key]
	if g == nil {
		f.ofKind[kind]++
		full := f.ofKind[kind] > maxPerKind
		if full && f.broken[kind] {
			return
		}
		// Warnings must not crowd out the finding that fails the run.
		if g = (&group{describe(), map[string]bool{}}); full && !g.Broken {
			return
		}
		f.broken[kind] = f.broken[kind] || g.Broken
		g.Kind, g.Object = kind, object
		f.byKey[key] = g
		f.groups = append(f.groups, g)
	}
	if len(g.objects) < maxCounted {
		g.objects[object] = true
	}
}

func (f *findings) addMade(made Finding) {
	cause := made.Controller + "\n" + cmp.Or(strings.Join(made.Evidence, "\n"), made.Message)
	f.add(made.Kind, cause, made.Object, func() Finding { return made })
}

func (f *findings) list() []Finding {
	groups := slices.Clone(f.groups)
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.AtSeconds, b.AtSeconds) })
	var list []Finding
	listed := map[string]int{}
	for _, g := range groups {
		finding := g.Finding
		if n := len(g.objects); n == maxCounted {
			finding.Message += fmt.Sprintf(" (%d objects or more)", n)
		} else if n > 1 {
			finding.Message += fmt.Sprintf(" (%d objects in all)", n)
		}
		if listed[g.Kind]++; listed[g.Kind] == maxPerKind && f.ofKind[g.Kind] > maxPerKind {
			finding.Message += " (further findings of this kind are left out)"
		}
		list = append(list, finding)
	}
	return list
}

// describe words the events that are not nil, in the order in which they happened.
func describe(events ...*trace.Event) []string {
	events = slices.DeleteFunc(slices.Clone(events), func(e *trace.Event) bool { return e == nil })
	slices.SortFunc(events, func(a, b *trace.Event) int { return cmp.Compare(a.Seq, b.Seq) })
	var lines []string
	for _, e := range slices.Compact(events) {
		lines = append(lines, e.Describe())
	}
	return lines
}
