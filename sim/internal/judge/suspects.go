package judge

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
)

// Suspect is an object that a failed check is about. It converts to sim.Suspect.
type Suspect struct {
	Object string
	Reason string
	Fields []string
	Writes []string
}

// The bounds of what a failed check says of its parts and objects.
const (
	storyParts    = 3
	storySuspects = 3
	storyFields   = 4
)

// blame finds the parts of the expression that failed, and the objects behind the measures in them.
func (s *story) blame() {
	// Asking for history again must not add to what was seen.
	values, events := s.values, s.events
	parts := s.program.Explain(expr.Vars{State: s.state})
	s.values, s.events = values, events
	for _, part := range parts[:min(len(parts), storyParts)] {
		if words := partWords(part); words != "" {
			s.parts = append(s.parts, words)
		}
		for _, reading := range part.Reads {
			s.blameName(reading, part.Keys)
		}
	}
}

// partWords gives nothing for a part that says no more than the expression and its values do.
func partWords(part expr.Part) string {
	if part.Whole && (part.Plain || part.Operator == "") {
		return ""
	}
	words := fmt.Sprintf("`%s` is %v", part.Source, part.Value)
	if part.Operator != "" {
		words += fmt.Sprintf(": %s %s %s", show(part.Left, part.Keys), part.Operator, show(part.Right, part.Keys))
	}
	var bound []string
	for _, b := range part.Bound {
		bound = append(bound, b.Name+" = "+show(b.Value, nil))
	}
	if len(bound) > 0 {
		words = "for " + strings.Join(bound, ", ") + ", " + words
	}
	return words
}

func (s *story) blameName(reading expr.Reading, keys []any) {
	f := s.follower
	m, subject := f.measures.Get(reading.Name), f.subjectOf(reading.Name)
	switch told, isTold := f.told[reading.Name]; {
	case isTold:
		told(s)
	case m == nil:
	case subject != nil && subject.Type == "wait":
		s.blameWait(subject, m.Detail(f.now))
	case reading.History:
		if e := s.answers[reading.Name]; e != nil {
			s.blameEvent(e, "changed "+m.Name+" at that moment", subject)
		}
	case subject != nil && (subject.Type == "count" || subject.Type == "sum"):
		if reading.Sign < 0 && s.blameUncounted(subject, keys) && subject.Type == "count" {
			return
		}
		if !s.blameCounted(subject, keys, reading.Sign) && reading.Sign == 0 {
			s.blameUncounted(subject, keys)
		}
	case reading.Sign < 0:
		if subject != nil && subject.Type == "deleted" {
			s.blameUndeleted(subject, keys)
		}
	default:
		for _, e := range slices.Backward(m.Recent()) {
			if subject == nil || subject.under(keys, recordOf(e).object) {
				s.blameEvent(e, "was the last to change "+m.Name, subject)
				return
			}
		}
	}
}

// records returns the objects that a measure may follow, the last written first.
func (s *story) records(subject *subject) []*record {
	f := s.follower
	return f.ledger.records(subject.Objects, append(f.measures.Get(subject.Name).Recent(), f.recent.Events()...))
}

// blameCounted takes the object that last changed the measure, if that still counts. A
// count that is too low is not the fault of those that are in it.
func (s *story) blameCounted(subject *subject, keys []any, sign int) bool {
	counted := slices.DeleteFunc(s.records(subject), func(r *record) bool {
		return r.deleted || subject.standing(r) != chosen || !subject.under(keys, r.object)
	})
	if len(counted) == 0 || sign < 0 && subject.Type == "count" {
		return false
	}
	r := counted[0]
	for _, e := range s.follower.measures.Get(subject.Name).Recent() {
		if i := slices.IndexFunc(counted, func(r *record) bool { return r.ref == e.Object }); i >= 0 {
			r = counted[i]
		}
	}
	s.suspect(r, "counts towards "+subject.Name+others(len(counted)-1, "other object also counts", "other objects also count"), subject.fields(r))
	return true
}

// blameUncounted takes the object that comes nearest to counting.
func (s *story) blameUncounted(subject *subject, keys []any) bool {
	var alike []*record
	nearest := 0
	for _, r := range s.records(subject) {
		standing, near := subject.standing(r), 0
		switch {
		case standing == elsewhere || !r.involved && len((&unstructured.Unstructured{Object: r.object}).GetOwnerReferences()) == 0:
		case standing == unselected && !r.deleted:
			near = 1
		case standing != unselected && r.deleted && subject.under(keys, r.object):
			near = 2
		case standing == rejected && !r.deleted && (subject.under(keys, r.object) || len(keys) == 0):
			near = 3
		}
		if near > nearest {
			nearest, alike = near, nil
		}
		if near == nearest && near > 0 {
			alike = append(alike, r)
		}
	}
	if len(alike) == 0 {
		return false
	}
	r, reason := alike[0], "does not count towards "+subject.Name
	more := others(len(alike)-1, "similar object also does not count", "similar objects also do not count")
	switch fields, why := subject.explain("where", expr.Vars{Self: r.object}); nearest {
	case 1:
		s.suspect(r, reason+", as the selector is "+subject.Objects.Selector.String()+more, subject.labels(r.object))
	case 2:
		s.suspect(r, "is deleted, and so "+reason+more, subject.fields(r))
	default:
		s.suspect(r, reason+because(why)+more, fields)
	}
	return true
}

// blameUndeleted takes an object whose deletion has begun, or else one that is simply there.
func (s *story) blameUndeleted(subject *subject, keys []any) {
	present := slices.DeleteFunc(s.records(subject), func(r *record) bool {
		return r.deleted || !r.involved || subject.standing(r) != chosen || !subject.under(keys, r.object)
	})
	if begun := slices.DeleteFunc(slices.Clone(present), func(r *record) bool { return metadataField(r, "deletionTimestamp").Value == nil }); len(begun) > 0 {
		present = begun
	} else if len(present) == 0 {
		return
	}
	r := present[0]
	fields := []expr.Field{metadataField(r, "deletionTimestamp")}
	if finalizers := metadataField(r, "finalizers"); finalizers.Value != nil {
		fields = append(fields, finalizers)
	}
	s.suspect(r, "still exists"+others(len(present)-1, "other object also does", "other objects also do"), fields)
}

func metadataField(r *record, name string) expr.Field {
	metadata, _ := r.object["metadata"].(map[string]any)
	return expr.Field{Path: "metadata." + name, Value: metadata[name]}
}

// blameWait takes the object that the measure's detail names.
func (s *story) blameWait(subject *subject, detail string) {
	name, waiting := strings.CutSuffix(detail, ", still waiting")
	for _, r := range s.records(subject) {
		if r.ref.String() == name {
			fields, why := subject.explain("until", expr.Vars{Self: r.object})
			if !waiting {
				why = ""
			}
			s.suspect(r, "has the longest wait in "+subject.Name+because(why), fields)
			return
		}
	}
}

// blameEvent takes the object of a change or a call, as it was then. Subjects may be nil.
func (s *story) blameEvent(e *trace.Event, reason string, subjects ...*subject) {
	if e == nil || e.Change == nil && e.Call == nil || e.Object.Kind == "" || e.Object.Name == "" {
		return
	}
	if e.Type == trace.TypeCall {
		s.blameCall(e, reason)
		return
	}
	r := recordOf(e)
	var fields []expr.Field
	for _, subject := range subjects {
		if subject != nil && subject.Objects.Kind.GroupKind() == e.Object.GroupKind() && subject.standing(r) != elsewhere {
			fields = append(fields, subject.fields(r)...)
		}
	}
	s.add(Suspect{Object: e.Object.String(), Reason: reason, Fields: fieldWords(r, fields), Writes: []string{s.describe(e, pathsOf(fields))}})
}

// blameCall shows the change that a call made, which is the event before it.
func (s *story) blameCall(call *trace.Event, reason string) {
	for _, e := range s.follower.recent.Events() {
		if e.Seq == call.Seq-1 && e.Type == trace.TypeChange && e.Object == call.Object && e.Actor == call.Actor {
			call = e
		}
	}
	s.add(Suspect{Object: call.Object.String(), Reason: reason, Writes: []string{call.Describe()}})
}

// blameErrors adds what else may keep a run from converging: the last write of a process that
// ended, the last call that was refused, and the deletion of an object that the last
// failed reconcile asked for in vain.
func (s *story) blameErrors(failed []*trace.Event) {
	f := s.follower
	if stop := f.ledger.stop; stop != nil {
		s.include([]*trace.Event{stop})
		s.blameEvent(f.ledger.beforeStop, "was the last that "+stop.Actor+" wrote before it stopped")
	}
	for _, e := range slices.Backward(f.recent.Events()) {
		if e.Type != trace.TypeCall || e.Call.Status < http.StatusBadRequest || e.Object.Bookkeeping() {
			continue
		}
		inFailed := len(failed) > 0 && e.Reconcile == failed[len(failed)-1].Reconcile
		if !inFailed && (e.Call.Status == http.StatusNotFound || e.Call.Status == http.StatusConflict) {
			continue
		}
		s.include([]*trace.Event{e})
		for _, deletion := range slices.Backward(f.ledger.deletions.Events()) {
			if e.Call.Status == http.StatusNotFound && deletion.Object == e.Object && deletion.Seq < e.Seq {
				s.blameEvent(deletion, "was gone when the last reconcile that failed asked for it")
			}
		}
		return
	}
}

// suspect adds an object with the last write that is known to have set one of the fields.
func (s *story) suspect(r *record, reason string, fields []expr.Field) {
	paths := pathsOf(fields)
	var writes []string
	for _, e := range slices.Backward(r.writes) {
		touches := func(edit trace.Edit) bool { return slices.ContainsFunc(paths, edit.Touches) }
		if len(paths) == 0 || e.Change.New == nil || slices.ContainsFunc(e.Edits(), touches) {
			writes = []string{s.describe(e, paths)}
			break
		}
	}
	switch {
	case writes != nil:
	case len(r.writes) == 0:
		writes = []string{"its writes are not kept in a run of this size"}
	case r.writes[0].Change.Old == nil:
		writes = []string{"no write has set this; the last was: " + r.writes[len(r.writes)-1].Describe()}
	default:
		writes = []string{fmt.Sprintf("no write has changed this since %s; the last was: %s", trace.Clock(r.writes[0].At), r.writes[len(r.writes)-1].Describe())}
	}
	if r.refused != nil {
		writes = append(writes, r.refused.Describe())
	}
	s.add(Suspect{Object: r.ref.String(), Reason: reason, Fields: fieldWords(r, fields), Writes: writes})
}

// describe words a write, and has the story's events word it the same.
func (s *story) describe(e *trace.Event, paths []string) string {
	if s.fields == nil {
		s.fields = map[*trace.Event][]string{}
	}
	if e.Change.Op == "updated" {
		s.fields[e] = paths
	}
	return e.Describe(paths...)
}

func (s *story) add(suspect Suspect) {
	if len(s.suspects) < storySuspects && !slices.ContainsFunc(s.suspects, func(known Suspect) bool { return known.Object == suspect.Object }) {
		s.suspects = append(s.suspects, suspect)
	}
}

func pathsOf(fields []expr.Field) (paths []string) {
	for _, field := range fields {
		paths = append(paths, field.Path)
	}
	return paths
}

func fieldWords(r *record, fields []expr.Field) (words []string) {
	is := map[bool]string{false: " is ", true: " was "}[r.deleted]
	for _, field := range fields {
		text := field.Path + is + trace.Value(r.ref.Shown(field.Path, field.Value))
		if items, isList := field.Value.([]any); isList && len(items) > 0 {
			if named, ok := trace.Members(items); ok {
				text = field.Path + " has " + strings.Join(slices.Sorted(maps.Keys(named)), ", ")
			}
		}
		// The path of a list's item has its name, and a field within another says more than that one.
		redundant := field.Path == "metadata.name" || strings.HasSuffix(field.Path, fmt.Sprintf("[%v].type", field.Value)) || strings.HasSuffix(field.Path, fmt.Sprintf("[%v].name", field.Value)) ||
			slices.ContainsFunc(fields, func(other expr.Field) bool {
				return len(other.Path) > len(field.Path) && trace.Edit{Path: other.Path}.Touches(field.Path)
			})
		if !redundant && !slices.Contains(words, text) && len(words) < storyFields {
			words = append(words, text)
		}
	}
	return words
}

// others says of how many more objects the same is true, in the words for one or for many.
func others(n int, one, many string) string {
	switch n {
	case 0:
		return ""
	case 1:
		return " (1 " + one + ")"
	}
	return fmt.Sprintf(" (%d %s)", n, many)
}

func because(why string) string {
	if why == "" {
		return ""
	}
	return ", as " + why
}
