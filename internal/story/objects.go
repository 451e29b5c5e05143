package story

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// keptChanges is how far behind a cache may be, in changes of one object, for a story to name the one that it had.
const keptChanges = 16

type object struct {
	ref trace.Ref
	// changes has the last few. Its items are never overwritten, so a slice of it stays as it was.
	changes history
	writes  int
	// managed says that a controller under test has changed it.
	managed bool
	// actors has those who wrote or reconciled it. It is nil for an object that is not wanted, which has no entries.
	actors  map[string]bool
	entries []entry
}

// change is a change event with the object before and after, as it was in the run.
type change struct {
	*trace.Event
	// request is that of the reconcile that made it.
	request trace.Ref
}

// entry is a change, a write that was refused, the start of a reconcile or the end of a process.
type entry struct {
	*trace.Event
	in *reconcile
}

func (r *Reader) object(ref trace.Ref) *object {
	o := r.objects[ref]
	if o == nil {
		o = &object{ref: ref}
		r.objects[ref], r.order = o, append(r.order, o)
		if r.wanted(ref) {
			o.actors, r.followed = map[string]bool{}, append(r.followed, o)
		}
	}
	return o
}

func (o *object) note(e entry) {
	if (e.Change != nil || e.Call != nil) && (e.ByManager() || e.Actor == trace.ScenarioActor) {
		o.writes++
	}
	o.managed = o.managed || e.Change != nil && e.ByManager()
	if o.actors != nil {
		o.actors[e.Actor], o.entries = true, append(o.entries, e)
	}
}

func (o *object) history() history {
	if o == nil {
		return nil
	}
	return o.changes
}

func (o *object) apply(e *trace.Event) *change {
	whole := *e
	whole.Change = &trace.Change{Op: e.Change.Op, Subresource: e.Change.Subresource}
	if e.Change.Op != "created" {
		whole.Change.Old = o.changes.state()
	}
	if e.Change.Op != "deleted" {
		whole.Change.New = patched(whole.Change.Old, e.Change.Diff, e)
	}
	c := &change{Event: &whole}
	o.changes = append(o.changes[max(0, len(o.changes)+1-keptChanges):], c)
	return c
}

// patched applies a JSON merge patch, and shares what that leaves alone. Each hidden
// value of a Secret becomes one of its own, since the patch has it only if it changed.
func patched(before, patch map[string]any, e *trace.Event) map[string]any {
	after := make(map[string]any, len(before))
	maps.Copy(after, before)
	for key, value := range patch {
		switch v := value.(type) {
		case nil:
			delete(after, key)
		case map[string]any:
			inner, _ := before[key].(map[string]any)
			after[key] = patched(inner, v, e)
		default:
			if after[key] = v; e.Object.IsSecret() && v == any(trace.Hidden) {
				after[key] = fmt.Sprint(trace.Hidden, e.Seq)
			}
		}
	}
	return after
}

// history is the last changes of one object, oldest first.
type history []*change

// state is nil if the object does not exist.
func (h history) state() map[string]any {
	if len(h) == 0 {
		return nil
	}
	return h[len(h)-1].Change.New
}

// index finds the change that stored a version, or gives -1.
func (h history) index(version string) int {
	return slices.IndexFunc(h, func(c *change) bool { return version != "" && c.Version == version })
}

// behind returns the change behind a watch event whose object had a version, or nil.
// A deletion has a version of its own, which lies between those of its neighbors.
func (h history) behind(version string) *change {
	if i := h.index(version); i >= 0 {
		return h[i]
	}
	for i, c := range slices.Backward(h) {
		if older(c.Version, version) {
			if i+1 < len(h) && h[i+1].Change.New == nil {
				return h[i+1]
			}
			break
		}
	}
	return nil
}

// older is false unless both versions are numbers.
func older(a, b string) bool {
	x, errX := strconv.ParseUint(a, 10, 64)
	y, errY := strconv.ParseUint(b, 10, 64)
	return errX == nil && errY == nil && x < y
}
