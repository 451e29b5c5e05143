package page

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	stories "github.com/ctrlsim/ctrlsim/internal/story"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

// An objectStory is what a click on an object shows.
type objectStory struct {
	stories.Story
	// Names are those by which the run's checks and findings mean it.
	Names []string `json:"names,omitempty"`
}

// objects gathers the stories of those that a run's checks and findings name, and of as many others as there is room for.
type objects struct {
	*stories.Reader
	run   *sim.Result
	named []string
	room  limits
}

func newObjects(run *sim.Result, limit limits) *objects {
	o := &objects{run: run, named: summary.Blamed(run, summary.Failed(run)), room: limit}
	for _, f := range run.Findings {
		if !slices.Contains(o.named, f.Object) {
			o.named = append(o.named, f.Object)
		}
	}
	var names []stories.Name
	for _, text := range o.named {
		names = append(names, stories.ParseName(text))
	}
	o.Reader = stories.NewReader(func(ref trace.Ref) bool {
		if slices.ContainsFunc(names, func(name stories.Name) bool { return name.Matches(ref) }) {
			return true
		} else if ref.Bookkeeping() {
			return false
		}
		o.room.objects--
		return o.room.objects >= 0
	})
	return o
}

// observe stops early in a long run with nothing to explain, since a reader holds every object.
func (o *objects) observe(e *trace.Event) {
	if o.room.events--; o.room.events >= 0 || len(o.named) > 0 {
		o.Observe(e)
	}
}

// tell gives the named objects first, and then those most written. It counts the
// objects that the scenario or a controller wrote, and that it had no room for.
func (o *objects) tell() (told []objectStory, untold int) {
	known, names := o.Objects(), map[trace.Ref][]string{}
	for _, text := range o.named {
		for _, ref := range stories.ParseName(text).Among(known) {
			names[ref] = append(names[ref], text)
		}
	}
	slices.SortStableFunc(known, func(a, b stories.Known) int {
		return cmp.Or(cmp.Compare(len(names[b.Ref]), len(names[a.Ref])), cmp.Compare(b.Writes, a.Writes))
	})
	told, options := []objectStory{}, stories.Options{Moments: summary.Moments(o.run)}
	for _, k := range known {
		if !k.Wanted || o.room.stories <= 0 {
			if k.Writes > 0 && !k.Bookkeeping() {
				untold++
			}
			continue
		}
		// What every cluster holds to begin with has no story.
		if s := (objectStory{o.Tell(k.Ref, options), names[k.Ref]}); k.Writes > 0 || len(s.Entries) > 1 || s.Names != nil {
			encoded, _ := json.Marshal(s) // it is all text
			told, o.room.stories = append(told, s), o.room.stories-len(encoded)
		}
	}
	return told, untold
}
