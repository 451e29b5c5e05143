package endstate

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Recorder follows the events of one run.
type Recorder struct {
	request Request
	models  func() map[string]map[string]float64
	state   State
	end     time.Duration
	over    bool
	// stepAt is the time of the last step of the timeline, and asked that of the last one that changed an object.
	stepAt, asked time.Duration
	// reacting says that a reaction has come since that step.
	reacting bool

	objects map[trace.Ref]map[string]any
	// makers has, for each object that a reconcile made, the request of that reconcile.
	makers map[trace.Ref]trace.Ref
	// gone has the names of the objects that others made and that have been deleted.
	gone map[trace.Ref]bool

	attempts attempts
	marks    marks
}

// NewRecorder returns a Recorder. Models gives the present state of each service's model.
func NewRecorder(request Request, models func() map[string]map[string]float64) *Recorder {
	return &Recorder{
		request: request, models: models, attempts: newAttempts(), marks: newMarks(),
		objects: map[trace.Ref]map[string]any{}, makers: map[trace.Ref]trace.Ref{}, gone: map[trace.Ref]bool{},
	}
}

// Observe takes the next event. What follows the scenario's end does not count.
func (r *Recorder) Observe(e *trace.Event) {
	if e.Type == trace.TypeStep {
		if r.reacting = e.ByReaction(); !r.reacting {
			r.stepAt = e.At
		}
	}
	switch {
	case r.over:
		return
	case e.Run != nil:
		r.end = e.Run.Duration
	case e.Type == trace.TypeEnd || e.Cause == trace.CauseProbe || e.At > r.end:
		r.over = true
		r.readModels()
		return
	case e.Type == trace.TypeStep && !e.ByReaction() && !slices.Contains(r.state.Steps, e.Name):
		r.state.Steps = append(r.state.Steps, e.Name)
		r.attempts.round++
		r.readModels()
	case e.Object.Bookkeeping() || e.Object.Group == "apiextensions.k8s.io":
		return
	case e.Change != nil:
		r.changed(e)
	case e.Call != nil && e.Call.Service != "" && succeeded(e.Call):
		r.called(e)
	}
	r.marks.observe(e, r.attempts.requestOf(e).object)
	r.attempts.observe(e)
}

func succeeded(c *trace.Call) bool { return c.Status != 0 && c.Status < http.StatusBadRequest }

func (r *Recorder) readModels() {
	if r.state.Models == nil {
		r.state.Models = map[string]map[string]*Gauge{}
	}
	for service, numbers := range r.models() {
		gauges := r.state.Models[service]
		for key, value := range numbers {
			if value-value == 0 { // JSON has no NaN and no infinity
				g := entry(&gauges, key)
				g.End, g.Top = value, max(g.Top, value)
			}
		}
		r.state.Models[service] = gauges
	}
}

func (r *Recorder) called(e *trace.Event) {
	path := PathPattern(e.Call.Path, r.attempts.requestOf(e).object)
	calls := entry(&r.state.Calls, e.Call.Service+separator+e.Call.Operation+separator+path)
	calls.Service, calls.Operation, calls.Path = e.Call.Service, e.Call.Operation, path
	if !slices.Contains(calls.Statuses, e.Call.Status) {
		calls.Statuses = append(calls.Statuses, e.Call.Status)
	}
	if reads(e.Call.Operation) {
		calls.Total++
		return
	}
	calls.Routine = r.attempts.count(e, &calls.Tally) || calls.Routine
}

func kindKey(object trace.Ref) string {
	return object.Cluster + "/" + object.Group + "/" + object.Kind
}

func nameOf(object trace.Ref) trace.Ref {
	return trace.Ref{Namespace: object.Namespace, Name: object.Name}
}

func (r *Recorder) changed(e *trace.Event) {
	key, change := kindKey(e.Object), e.Change
	kind := entry(&r.state.Kinds, key)
	kind.Kind, kind.Written = trace.Ref{Cluster: e.Object.Cluster, Group: e.Object.Group, Kind: e.Object.Kind}, kind.Written || e.ByManager()
	if e.Actor == trace.ScenarioActor && !r.reacting {
		r.asked = r.stepAt
	}
	if change.New == nil {
		if _, made := r.makers[e.Object]; !made {
			r.gone[nameOf(e.Object)] = true
		}
		delete(r.objects, e.Object)
		delete(r.makers, e.Object)
		kind.Count--
		r.attempts.count(e, &kind.Deleted)
		return
	}
	if r.objects[e.Object] = change.New; change.Old == nil {
		kind.Count++
		kind.Peak = max(kind.Peak, kind.Count)
		if r.attempts.count(e, &kind.Created); e.ByManager() {
			r.makers[e.Object] = r.attempts.requestOf(e).object
		} else {
			delete(r.gone, nameOf(e.Object))
		}
	} else if e.ByManager() && beginsToGo(change) {
		r.attempts.addRound(e, &kind.Deleted)
	}
	r.identify(e, kind)
	if r.request.Kinds == nil || slices.Contains(r.request.Kinds, key) {
		differing("", change.Old, change.New, func(path Path, from, to any) { r.fieldChanged(e, kind, path, from, to) })
	}
}

func (r *Recorder) identify(e *trace.Event, kind *Objects) {
	name := nameOf(e.Object).String()
	o, known := kind.Identities[name]
	if !known && len(kind.Identities) >= maxIdentities {
		return
	}
	if e.Change.Old == nil {
		o.Born, o.created = r.asked, e.At
	}
	metadata, _ := e.Change.New["metadata"].(map[string]any)
	if owners, _ := metadata["ownerReferences"].([]any); len(owners) > 0 {
		first, _ := owners[0].(map[string]any)
		o.Owner = Owner{fmt.Sprint(first["kind"]), fmt.Sprint(first["name"])}
	} else {
		o.Owner = Owner{}
	}
	o.Namespace, o.Name, o.Generated, o.Written = e.Object.Namespace, e.Object.Name, metadata["generateName"] != nil, o.Written || e.ByManager()
	if kind.Identities == nil {
		kind.Identities = map[string]Identity{}
	}
	kind.Identities[name] = o
}

// settingUp is how long after its creation a change is taken for a part of making an object.
const settingUp = 10 * time.Second

// updated notes the step after which a field of an object has changed.
func (r *Recorder) updated(e *trace.Event, kind *Objects, path Path) {
	name := nameOf(e.Object).String()
	if _, known := kind.Identities[name]; !known || e.Change.Old == nil {
		return
	}
	f := entry(&kind.Fields, path)
	if f.Updates == nil {
		f.Updates = map[string][]time.Duration{}
	}
	if e.At-kind.Identities[name].created > settingUp && !slices.Contains(f.Later, name) {
		f.Later = append(f.Later, name)
	}
	if times := f.Updates[name]; len(times) < maxUpdates && !slices.Contains(times, r.asked) {
		f.Updates[name] = append(times, r.asked)
	}
}

// beginsToGo reports whether a change is a deletion that someone else will finish.
func beginsToGo(c *trace.Change) bool {
	before, _ := c.Old["metadata"].(map[string]any)
	after, _ := c.New["metadata"].(map[string]any)
	return before["deletionTimestamp"] == nil && after["deletionTimestamp"] != nil
}

// maxReplaced bounds the values of a field that are remembered, and what replaced each.
const maxReplaced = 32

func (r *Recorder) fieldChanged(e *trace.Event, kind *Objects, path Path, from, to any) {
	if r.updated(e, kind, path); !path.under("status") {
		whole := entry(&kind.Fields, path)
		whole.Own = whole.Own || e.ByManager()
		r.attempts.count(e, &whole.Sets)
	}
	if !e.ByManager() {
		return
	}
	before, after := leavesOf(e.Object, path, from), leavesOf(e.Object, path, to)
	kept, added := map[Path]bool{}, map[Path]string{}
	for l := range after {
		if kept[l.path] = true; !before[l] {
			entry(&kind.Fields, l.path).Own, added[l.path] = true, max(added[l.path], l.value)
			r.marks.wrote(l)
		}
	}
	for _, l := range slices.SortedFunc(maps.Keys(before), func(a, b leaf) int { return cmp.Compare(a.value, b.value) }) {
		if after[l] {
			continue
		}
		f := entry(&kind.Fields, l.path)
		if f.Own, f.Removed = true, f.Removed || !kept[l.path]; f.Replaced == nil {
			f.Replaced = map[string][]string{}
		}
		if by, known := f.Replaced[l.value]; (known || len(f.Replaced) < maxReplaced) && len(by) < maxReplaced && !slices.Contains(by, added[l.path]) {
			f.Replaced[l.value] = append(by, added[l.path])
		}
	}
}

// State is for the end of the run.
func (r *Recorder) State() *State {
	wanted := r.request.Kinds
	if wanted == nil {
		wanted = r.state.Written()
	}
	for key, kind := range r.state.Kinds {
		if !slices.Contains(wanted, key) {
			kind.Fields = nil
		}
	}
	for _, object := range slices.SortedFunc(maps.Keys(r.objects), func(a, b trace.Ref) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	}) {
		kind, name := r.state.Kinds[kindKey(object)], nameOf(object).String()
		if len(kind.Names) < maxNames {
			kind.Names = append(kind.Names, name)
		}
		if maker, made := r.makers[object]; made && r.gone[maker] {
			kind.Orphans++
		}
		if slices.Contains(wanted, kindKey(object)) {
			kind.addFields(name, leavesOf(object, "", r.objects[object]))
		}
	}
	r.state.Marks = slices.Sorted(maps.Keys(r.marks.all))
	return &r.state
}

func (o *Objects) addFields(name string, all map[leaf]bool) {
	counted := map[Path]bool{}
	for l := range all {
		f := entry(&o.Fields, l.path)
		if entry(&f.Values, l.value).add(name); !counted[l.path] {
			counted[l.path] = true
			f.Holders.add(name)
		}
	}
}
