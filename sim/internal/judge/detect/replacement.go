package detect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const (
	// replacementRounds is how often the replacement must itself be replaced. A
	// rolling update replaces many objects, but each only once.
	replacementRounds = 5
	// recycledAfter is the age from which replacing an object on a timer may be a policy.
	recycledAfter = 10 * time.Minute
	// maxVacancies bounds the deletions of one lineage that wait for a successor.
	maxVacancies = 1024
)

// replacementLoop finds a child that is deleted and made again until the end of
// the run, as when a controller compares it with a template and finds the
// server's defaults, or gives it an owner that the garbage collector cannot find.
type replacementLoop struct {
	findings *findings
	tracker  *tracker
	// vacancies has the deletions that no creation has answered yet.
	vacancies memory[lineage, []*replacement]
	// successors has the present objects that took the place of another.
	successors map[trace.Ref]*replacement
	// latest has, for each kind, the last round of a loop that is long enough.
	latest map[schema.GroupKind]*replacement
}

// lineage is what an object and its successor share: a name, a name's prefix, or an owner.
type lineage struct {
	kind                            schema.GroupKind
	cluster, namespace, name, owner string
}

// replacement is a deletion, and the creation that answered it.
type replacement struct {
	rounds           int
	since            time.Duration
	controller       string
	deleted, created *trace.Event
	// timed says that a timer led to the deletion, and scripted that the scenario
	// acted during the object's life. Either explains a successor that differs.
	timed, scripted, filled bool
	// content is the deleted object as it was created, if that is known.
	content map[string]any
}

func newReplacementLoop(f *findings, t *tracker) *replacementLoop {
	return &replacementLoop{findings: f, tracker: t, successors: map[trace.Ref]*replacement{}, latest: map[schema.GroupKind]*replacement{}}
}

func (l *replacementLoop) observe(e *trace.Event, r *request) {
	switch {
	case e.Type != trace.TypeChange || e.Object.Bookkeeping():
	case e.Change.Old == nil:
		if l.vacancies.young != nil && e.Actor != trace.ScenarioActor {
			l.created(e, r)
		}
	case !terminating(e.Change.Old) && (e.Change.New == nil || terminating(e.Change.New)):
		l.deleted(e, r)
	}
}

func (l *replacementLoop) deleted(e *trace.Event, r *request) {
	before := l.successors[e.Object]
	delete(l.successors, e.Object)
	collected := e.Actor == "garbageCollector"
	if !e.ByManager() && !collected || finished(e.Change.Old) {
		return
	}
	next := &replacement{since: e.At, deleted: e, timed: r != nil && r.timed}
	if r != nil {
		next.controller = r.controller
	}
	if before != nil {
		born := before.created
		next.scripted = l.tracker.scripted >= before.deleted.At
		switch {
		case r != nil && (r.prompted >= born.At || born.Reconcile == r.started.Reconcile): // asked for, or only ever temporary
		case next.timed && e.At-born.At > recycledAfter:
		case collected && (!born.ByManager() || next.scripted):
		default:
			next.rounds, next.since, next.content = before.rounds, before.since, born.Change.New
		}
	}
	for _, key := range lineagesOf(e.Object, e.Change.Old) {
		waiting := l.vacancies.get(key)
		*waiting = append((*waiting)[max(0, len(*waiting)-maxVacancies):], next)
	}
}

func (l *replacementLoop) created(e *trace.Event, r *request) {
	for _, key := range lineagesOf(e.Object, e.Change.New) {
		waiting := l.vacancies.find(key)
		for waiting != nil && len(*waiting) > 0 {
			next := (*waiting)[0]
			if *waiting = (*waiting)[1:]; next.filled {
				continue
			}
			next.filled, next.created = true, e
			l.successors[e.Object] = next
			if r != nil {
				next.controller = cmp.Or(next.controller, r.controller)
			}
			// A schedule names each of its runs anew, so on a timer an owner alone proves nothing.
			explained := next.timed && key.name == "" || (next.timed || next.scripted) && !sameContent(next.content, e.Change.New)
			if next.rounds++; explained {
				next.rounds, next.since = 1, next.deleted.At
			}
			if next.content = nil; next.rounds >= replacementRounds {
				l.latest[key.kind] = next
			}
			return
		}
	}
}

func (l *replacementLoop) finish(now time.Duration) {
	for _, last := range slices.SortedFunc(maps.Values(l.latest), func(a, b *replacement) int { return cmp.Compare(a.created.Seq, b.created.Seq) }) {
		ref, took := last.created.Object, last.created.At-last.since
		overdue := now-last.created.At > max(time.Second, 4*took/time.Duration(last.rounds))
		if overdue || slices.ContainsFunc(l.findings.groups, func(g *group) bool { return g.Kind == hotLoopKind && g.objects[ref.String()] }) {
			continue
		}
		l.findings.add("replacement-loop", ref.GroupKind().String(), ref.String(), func() Finding {
			return Finding{
				Broken: true, Controller: last.controller, AtSeconds: last.since.Seconds(), Evidence: describe(last.deleted, last.created),
				Message: fmt.Sprintf("%s is deleted and made again without end: %d times in %s, with nothing in the scenario to ask for it",
					ref, last.rounds, trace.Clock(took)),
			}
		})
	}
}

// lineagesOf gives the closest lineage first.
func lineagesOf(ref trace.Ref, object map[string]any) []lineage {
	u := unstructured.Unstructured{Object: object}
	all := []lineage{{kind: ref.GroupKind(), cluster: ref.Cluster, namespace: ref.Namespace, name: cmp.Or(u.GetGenerateName(), ref.Name)}}
	if owners := u.GetOwnerReferences(); len(owners) > 0 {
		all = append(all, lineage{kind: ref.GroupKind(), cluster: ref.Cluster, namespace: ref.Namespace, owner: string(owners[0].UID)})
	}
	return all
}

func terminating(object map[string]any) bool {
	metadata, _ := object["metadata"].(map[string]any)
	return metadata["deletionTimestamp"] != nil
}

// finished reports whether a pod, a Job or the like has run to its end.
func finished(object map[string]any) bool {
	status, _ := object["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	ends := func(word any) bool { return word == "Succeeded" || word == "Complete" || word == "Failed" }
	return ends(status["phase"]) || slices.ContainsFunc(conditions, func(item any) bool {
		condition, _ := item.(map[string]any)
		return ends(condition["type"]) && condition["status"] == "True"
	})
}

// tokenVolume is the name that admission draws for each pod.
var tokenVolume = regexp.MustCompile(`kube-api-access-\w+`)

// sameContent compares two objects but for their metadata and status.
func sameContent(a, b map[string]any) bool {
	content := func(object map[string]any) string {
		object = maps.Clone(object)
		delete(object, "metadata")
		delete(object, "status")
		text, _ := json.Marshal(object) // it came from JSON
		return tokenVolume.ReplaceAllString(string(text), "")
	}
	return a != nil && content(a) == content(b)
}
