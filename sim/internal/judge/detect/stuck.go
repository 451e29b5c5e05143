package detect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// stuckAfter is how long a deletion must have been held when the run ends.
const stuckAfter = 5 * time.Minute

// stuckDeletion finds an object that finalizers still hold at the end of the run.
type stuckDeletion struct {
	findings *findings
	held     map[trace.Ref]*deletion
	// named counts the held objects by the request of their name.
	named map[trace.Ref]*namesakes
	// added has the last write that gave each object a finalizer.
	added map[trace.Ref]addition
}

// addition is the little that is needed of that write. Its event holds two whole objects.
type addition struct {
	seq        int64
	at         time.Duration
	author, op string
	from, to   []any
}

func (a addition) event(ref trace.Ref) *trace.Event {
	state := func(finalizers []any) map[string]any {
		if finalizers == nil {
			return nil
		}
		return map[string]any{"metadata": map[string]any{"finalizers": finalizers}}
	}
	return &trace.Event{Seq: a.seq, At: a.at, Type: trace.TypeChange, Controller: a.author, Object: ref, Change: &trace.Change{Op: a.op, Old: state(a.from), New: state(a.to)}}
}

func finalizersOf(object map[string]any) []any {
	metadata, _ := object["metadata"].(map[string]any)
	finalizers, _ := metadata["finalizers"].([]any)
	return finalizers
}

type deletion struct {
	asked, last *trace.Event
}

type namesakes struct {
	count int
	// ended is the last reconcile of that name.
	ended *trace.Event
}

func newStuckDeletion(f *findings) *stuckDeletion {
	return &stuckDeletion{f, map[trace.Ref]*deletion{}, map[trace.Ref]*namesakes{}, map[trace.Ref]addition{}}
}

func (s *stuckDeletion) observe(e *trace.Event, _ *request) {
	if e.Type == trace.TypeReconcileEnd {
		if n := s.named[e.Object]; n != nil {
			n.ended = e
		}
	}
	if e.Type != trace.TypeChange {
		return
	}
	if from, to := finalizersOf(e.Change.Old), finalizersOf(e.Change.New); len(to) > len(from) {
		s.added[e.Object] = addition{e.Seq, e.At, e.Author(), e.Change.Op, from, to}
	} else if len(from) > 0 && len(to) == 0 {
		delete(s.added, e.Object)
	}
	held, d, name := terminating(e.Change.New), s.held[e.Object], nameOf(e.Object)
	switch {
	case held && d != nil:
		d.last = e
	case held:
		s.held[e.Object] = &deletion{e, e}
		s.named[name] = cmp.Or(s.named[name], &namesakes{})
		s.named[name].count++
	case d != nil:
		delete(s.held, e.Object)
		if s.named[name].count--; s.named[name].count == 0 {
			delete(s.named, name)
		}
	}
}

func (s *stuckDeletion) finish(now time.Duration) {
	for _, d := range slices.SortedFunc(maps.Values(s.held), func(a, b *deletion) int { return cmp.Compare(a.asked.Seq, b.asked.Seq) }) {
		// A namespace or an owner that waits for its contents is not the cause.
		finalizers := slices.DeleteFunc((&unstructured.Unstructured{Object: d.last.Change.New}).GetFinalizers(),
			func(name string) bool { return name == metav1.FinalizerDeleteDependents })
		if len(finalizers) == 0 || now-d.asked.At < stuckAfter {
			continue
		}
		ref, names := d.last.Object, strings.Join(finalizers, ", ")
		s.findings.add("stuck-deletion", ref.GroupKind().String()+" "+names, ref.String(), func() Finding {
			f := Finding{
				AtSeconds: d.asked.At.Seconds(),
				Message: fmt.Sprintf("%s was deleted at %s, and %s later is still held by the finalizer %s",
					ref, trace.Clock(d.asked.At), trace.Clock(now-d.asked.At), names),
			}
			ended := s.named[nameOf(ref)].ended
			if ended != nil {
				f.Controller = ended.Controller
			}
			f.Evidence = describe(d.asked, d.last, ended)
			if added, ok := s.added[ref]; ok && added.seq < d.asked.Seq {
				f.Evidence = slices.Insert(f.Evidence, 0, added.event(ref).Describe("metadata.finalizers"))
			}
			return f
		})
	}
}
